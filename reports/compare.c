#include "reports/compare.h"

#include "reports/faults.h"
#include "reports/fields.h"
#include "reports/finding.h"
#include "reports/verdict.h"

/* Runs are paired by backend, unless each side has only one. */
static const pp_record_run *counterpart(const pp_record *record, const pp_record_run *run,
                                        const pp_record *earlier) {
    for (size_t i = 0; i < earlier->run_count; i++) {
        if (strcmp(earlier->runs[i].label, run->label) == 0)
            return &earlier->runs[i];
    }
    return record->run_count == 1 && earlier->run_count == 1 ? earlier->runs : NULL;
}

static bool fails_alike(const pp_record *record, const pp_record_case *now,
                        const pp_record *earlier, const pp_record_case *then) {
    json_t *result = pp_record_result(record, now), *old = pp_record_result(earlier, then);
    const json_t *findings = json_object_get(result, "findings");
    bool alike = json_array_size(findings) || now->status == then->status;
    for (size_t i = 0; i < json_array_size(findings); i++)
        alike &= pp_findings_hold_like(json_object_get(old, "findings"),
                                       json_array_get(findings, i), PP_ALIKE_IN_FUNCTION);
    json_decref(result);
    json_decref(old);
    return alike;
}

static bool has_failed(const pp_record_run *run, const pp_record_case *entry) {
    return entry && entry->status != PP_CASE_NOT_RUN &&
           pp_case_status_is_red(entry->status, run->strict);
}

static void compare_run(json_t *changes, const pp_record *record, const pp_record_run *run,
                        const pp_record *earlier) {
    const pp_record_run *old_run = counterpart(record, run, earlier);
    for (size_t i = 0; i < run->case_count; i++) {
        const pp_record_case *now = &run->cases[i];
        const pp_record_case *then = old_run ? pp_record_find(old_run, now->id) : NULL;
        bool failed_then = then && has_failed(old_run, then);
        bool fixed = failed_then && now->status == PP_CASE_PASS;
        bool fresh =
            has_failed(run, now) && !(failed_then && fails_alike(record, now, earlier, then));
        if (fixed || fresh)
            json_array_append_new(
                changes, json_pack("{si ss ss ss?}", "run", (int)(run - record->runs), "id",
                                   now->id, "change", fixed ? "fixed" : "new-failure", "was",
                                   then ? pp_case_status_name(then->status) : NULL));
    }
}

static bool is_tested(const json_t *states, const char *clause) {
    return pp_field_is(states, clause, "met") || pp_field_is(states, clause, "broken");
}

static void add_loss(json_t *losses, const pp_record_run *old_run, const char *what, const char *id,
                     const char *now) {
    json_array_append_new(losses, json_pack("{ss ss ss}", "backend", old_run->label, what, id,
                                            "now", *now ? now : "absent"));
}

/* Lists what `old_run` tested and `run`, which may be null, did not. */
static void find_losses(json_t *losses, const pp_record *record, const pp_record_run *run,
                        const pp_record *earlier, const pp_record_run *old_run) {
    json_t *old_states = pp_verdict_clauses(earlier, old_run), *state;
    json_t *states = run ? pp_verdict_clauses(record, run) : NULL;
    const char *clause;
    json_object_foreach(old_states, clause, state) {
        if (is_tested(old_states, clause) && !is_tested(states, clause))
            add_loss(losses, old_run, "clause", clause, pp_field_text(states, clause));
    }
    for (size_t i = 0; i < old_run->case_count; i++) {
        const pp_record_case *then = &old_run->cases[i];
        const pp_record_case *now = run ? pp_record_find(run, then->id) : NULL;
        if (pp_record_has_answer(earlier, then) && !pp_record_has_answer(record, now))
            add_loss(losses, old_run, "id", then->id, now ? pp_case_status_name(now->status) : "");
    }
    json_decref(states);
    json_decref(old_states);
}

/* Takes `names`. */
static void add_faults(json_t *faults, size_t run, json_t *names, const char *change) {
    for (size_t i = 0; i < json_array_size(names); i++)
        json_array_append_new(faults, json_pack("{si sO ss}", "run", (int)run, "name",
                                                json_array_get(names, i), "change", change));
    json_decref(names);
}

static json_t *compare_faults(const pp_record *record, const pp_record *earlier) {
    json_t *faults = json_array();
    for (size_t i = 0; i < record->run_count; i++) {
        const pp_record_run *run = &record->runs[i], *old_run = counterpart(record, run, earlier);
        add_faults(faults, i, pp_faults_only_in(record, run, earlier, old_run, false), "new");
        add_faults(faults, i, pp_faults_only_in(earlier, old_run, record, run, true), "gone");
    }
    return faults;
}

json_t *pp_compare(const pp_record *record, const pp_record *earlier) {
    json_t *changes = json_array(), *losses = json_array();
    for (size_t i = 0; i < record->run_count; i++)
        compare_run(changes, record, &record->runs[i], earlier);
    for (const pp_record_run *old_run = earlier->runs;
         old_run != earlier->runs + earlier->run_count; old_run++)
        find_losses(losses, record, counterpart(earlier, old_run, record), earlier, old_run);
    return json_pack("{ss ss so so so}", "type", "comparison", "since",
                     pp_field_text(earlier->runs[0].header, "started"), "changes", changes,
                     "faults", compare_faults(record, earlier), "untested", losses);
}
