#include "reports/verdict.h"

#include "reports/fields.h"
#include "reports/finding.h"
#include "reports/memory.h"

#include <glib.h>
#include <inttypes.h>
#include <stdlib.h>

/* Each state outranks those before it. */
typedef enum state {
    UNTESTED,
    SKIPPED,
    MET,
    UNDECIDED,
    BROKEN,
    STATE_COUNT,
} state;

static const char *const state_names[] = {"untested", "skipped", "met", "undecided", "broken"};

static void raise_state(json_t *states, const char *clause, state next) {
    if (pp_field_count(states, clause) < next)
        json_object_set_new(states, clause, json_integer(next));
}

static state state_of_covered(pp_case_status status) {
    switch (status) {
    case PP_CASE_PASS:
    case PP_CASE_UNEXPECTED_PASS:
        return MET;
    case PP_CASE_SKIP:
        return SKIPPED;
    case PP_CASE_INCONCLUSIVE:
    case PP_CASE_ERROR:
    case PP_CASE_NOT_RUN:
        return UNDECIDED;
    default:
        return UNTESTED; /* a failure speaks only of the clauses that it is charged to */
    }
}

/* A generated case covers all that its model speaks of, and its result lists what it could not try.
 */
static void raise_covered(json_t *states, const pp_record_case *entry, const json_t *result,
                          state next) {
    for (size_t i = 0; i < json_array_size(entry->covers); i++) {
        const char *clause = pp_json_text(json_array_get(entry->covers, i));
        bool untested = pp_json_holds(json_object_get(result, "untested"), clause);
        raise_state(states, clause, untested && next > SKIPPED ? SKIPPED : next);
    }
}

/* A generated case may be left with too few programs that pass by its own failures. Its doubt then
 * goes to `cut_short`. */
static void charge_findings(json_t *states, json_t *cut_short, const pp_record_case *entry,
                            const json_t *result) {
    const json_t *findings = json_object_get(result, "findings");
    bool undecided = false, failed = false;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        undecided |= pp_finding_is_undecided(finding);
        failed |= pp_finding_blames_backend(finding);
        if (pp_finding_blames_backend(finding))
            raise_state(states, pp_field_text(finding, "clause"), BROKEN);
    }
    if (undecided)
        raise_covered(failed && pp_field_count(result, "programs_left_out") ? cut_short : states,
                      entry, result, UNDECIDED);
}

static bool breaks_a_must(const pp_record_run *run, const json_t *states, const char *component) {
    const char *id;
    json_t *clause;
    json_object_foreach(run->clauses, id, clause) {
        if (pp_field_is(clause, "component", component) && pp_field_is(clause, "level", "MUST") &&
            pp_field_count(states, id) == BROKEN)
            return true;
    }
    return false;
}

/* Such doubt must keep a component from conforming. Of one that does not conform anyway, it would
 * only hide what other cases have shown. */
static void add_doubts(json_t *states, json_t *cut_short, const pp_record_run *run) {
    const char *id;
    json_t *doubt;
    json_object_foreach(cut_short, id, doubt) {
        const char *component = pp_field_text(json_object_get(run->clauses, id), "component");
        if (!breaks_a_must(run, states, component))
            raise_state(states, id, (state)json_integer_value(doubt));
    }
}

static json_t *clause_states(const pp_record *record, const pp_record_run *run) {
    json_t *states = json_object(), *cut_short = json_object();
    for (size_t i = 0; i < run->case_count; i++) {
        const pp_record_case *entry = &run->cases[i];
        state covered = state_of_covered(entry->status);
        /* A finding that leaves the case undecided may stand in front of a failure. */
        bool may_charge = covered == UNTESTED || (covered == UNDECIDED && entry->offset);
        json_t *result = may_charge || entry->has_untested ? pp_record_result(record, entry) : NULL;
        raise_covered(states, entry, result, covered);
        if (may_charge)
            charge_findings(states, cut_short, entry, result);
        json_decref(result);
    }
    add_doubts(states, cut_short, run);
    json_decref(cut_short);
    return states;
}

json_t *pp_verdict_clauses(const pp_record *record, const pp_record_run *run) {
    json_t *states = clause_states(record, run), *named = json_object(), *clause;
    const char *id;
    json_object_foreach(run->clauses, id, clause) {
        json_object_set_new(named, id, json_string(state_names[pp_field_count(states, id)]));
    }
    json_decref(states);
    return named;
}

static bool is_driver(const char *component) {
    return strcmp(component, PP_DRIVER_COMPONENT) == 0;
}

/* A file that did not load and a shard that is missing cover no clause that we know of. */
static bool has_unknown_cases(const pp_record_run *run, const char *component) {
    size_t length = strlen(component);
    for (size_t i = 0; i < run->case_count; i++) {
        const pp_record_case *entry = &run->cases[i];
        if (entry->problem ||
            ((entry->status == PP_CASE_ERROR || entry->status == PP_CASE_NOT_RUN) &&
             !entry->covers && strncmp(entry->id, component, length) == 0 &&
             entry->id[length] == '/'))
            return true;
    }
    return false;
}

/* Lists the component's broken clauses of one level. */
static char *list_broken(const pp_record_run *run, const json_t *states, const char *component,
                         const char *level) {
    char *list;
    size_t length;
    FILE *stream = pp_text_stream(&list, &length);
    const char *id;
    json_t *clause;
    json_object_foreach(run->clauses, id, clause) {
        if (pp_field_is(clause, "component", component) && pp_field_is(clause, "level", level) &&
            pp_field_count(states, id) == BROKEN)
            fprintf(stream, "%s%s", ftell(stream) ? ", " : "", id);
    }
    fclose(stream);
    return list;
}

/* Returns the value of a case's `api` parameter, which the caller frees, or null. */
static char *api_of(const char *id) {
    const char *at = g_strrstr(id, "[api=");
    at = at ? at : g_strrstr(id, ",api=");
    return at ? g_strndup(at + strlen("[api="), strcspn(at + strlen("[api="), ",]")) : NULL;
}

/* Names each API that the backend declares for the component, and whose cases were all skipped. */
static void list_untested_apis(GString *gaps, const pp_record_run *run, const char *component) {
    json_t *tested = json_object(), *flag;
    for (const pp_record_case *entry = run->cases; entry != run->cases + run->case_count; entry++) {
        const json_t *clause =
            json_object_get(run->clauses, pp_json_text(json_array_get(entry->covers, 0)));
        g_autofree char *api =
            pp_field_is(clause, "component", component) ? api_of(entry->id) : NULL;
        if (api && !pp_field_flag(tested, api))
            json_object_set_new(tested, api, json_boolean(entry->status != PP_CASE_SKIP));
    }
    const json_t *offers = json_object_get(json_object_get(run->header, "backend"), "capabilities");
    const char *api;
    json_object_foreach(tested, api, flag) {
        g_autofree char *capability =
            g_strdelimit(g_strconcat(component, ".", api, NULL), "-", '_');
        if (!json_is_true(flag) && (pp_json_holds(offers, capability) || is_driver(component)))
            g_string_append_printf(gaps, "; %s was not tested", api);
    }
    json_decref(tested);
}

/* Lists the limits that the backend declares for the component or for all, and counts them. */
static size_t list_designs(GString *list, const pp_record_run *run, const char *component) {
    const json_t *backend = json_object_get(run->header, "backend");
    const json_t *names = json_object_get(backend, "designs");
    g_autofree char *prefix = g_strconcat(component, ".", NULL);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(names) && !is_driver(component); i++) {
        const char *name = pp_json_text(json_array_get(names, i));
        if (!strchr(name, '.') || g_str_has_prefix(name, prefix))
            g_string_append_printf(
                list, "%s%s", count++ ? ", " : "; by design it ",
                pp_json_text(json_array_get(json_object_get(backend, "design_words"), i)));
    }
    return count;
}

/* A run of one folder is not the whole suite, but may be all of that folder's own clauses. */
static bool is_partial(const pp_record_run *run, const char *component) {
    const json_t *whole = json_object_get(json_object_get(run->header, "whole"), component);
    uint64_t shards = pp_field_count(json_object_get(run->header, "shard"), "count");
    return whole ? !json_is_true(whole) || json_object_size(run->shards) < shards : run->partial;
}

static json_t *judge(const pp_record_run *run, const json_t *states, const char *component) {
    size_t counts[STATE_COUNT] = {0}, total = 0;
    const char *id;
    json_t *clause;
    json_object_foreach(run->clauses, id, clause) {
        if (pp_field_is(clause, "component", component)) {
            counts[pp_field_count(states, id)]++;
            total++;
        }
    }
    const json_t *lacks = json_object_get(json_object_get(run->header, "backend"), "lacks");
    if (pp_json_holds(lacks, component))
        return json_string("not offered");
    bool undecided = counts[UNDECIDED] || has_unknown_cases(run, component);
    g_autoptr(GString) gaps = g_string_new("");
    list_untested_apis(gaps, run, component);
    if (!counts[MET] && !counts[BROKEN] && !undecided)
        return json_sprintf("not tested%s", gaps->str);
    if (json_object_get(json_object_get(run->header, "backend"), "twin_ignored") &&
        !is_driver(component))
        g_string_append(gaps, "; its instrumented twin was not used");

    if (json_is_false(json_object_get(run->header, "sweep")) && !is_driver(component))
        g_string_append(gaps, "; run with --no-sweep");
    if (pp_field_count(run->header, "excluded"))
        g_string_append_printf(gaps, "; --exclude left out %" PRIu64 " of the run's cases",
                               pp_field_count(run->header, "excluded"));

    char *musts = list_broken(run, states, component, "MUST");
    char *shoulds = list_broken(run, states, component, "SHOULD");
    g_autoptr(GString) word = g_string_new(*musts      ? "not conformant"
                                           : undecided ? "undecided"
                                                       : "conformant");
    g_autoptr(GString) designs = g_string_new("");
    size_t limits = list_designs(designs, run, component);
    if (limits)
        g_string_append_printf(word, " with %zu declared limit%s", limits, limits > 1 ? "s" : "");
    json_t *verdict =
        json_sprintf("%s%s: meets %zu of %zu clauses%s%s%s%s%s%s", word->str,
                     is_partial(run, component) || gaps->len ? " (partial)" : "", counts[MET],
                     total, *musts ? "; breaks MUST " : "", musts,
                     *shoulds ? "; breaks SHOULD " : "", shoulds, designs->str, gaps->str);
    free(musts);
    free(shoulds);
    return verdict;
}

json_t *pp_verdict_components(const pp_record *record, const pp_record_run *run) {
    json_t *states = clause_states(record, run), *verdicts = json_object(), *clause;
    const char *id;
    json_object_foreach(run->clauses, id, clause) {
        const char *component = pp_field_text(clause, "component");
        if (!json_object_get(verdicts, component))
            json_object_set_new(verdicts, component, judge(run, states, component));
    }
    json_decref(states);
    return verdicts;
}
