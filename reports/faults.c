#include "reports/faults.h"

#include "reports/cause.h"
#include "reports/fields.h"
#include "reports/finding.h"
#include "reports/frame.h"
#include "reports/memory.h"
#include "reports/printable.h"

#include <glib.h>
#include <stdlib.h>

enum {
    /* A library that mishandles a failed allocation in one way at this many places was not written
     * to survive one. That is one fault, however many more places a longer sweep would find. */
    PLACES_OF_A_HABIT = 3,
    LONGEST_SYMPTOM = 200,
};

/* The most pressing first. */
typedef enum state {
    FAILING,
    WARNING,
    EXPECTED,
    STATE_COUNT,
} state;

static const char *const state_names[] = {"failing", "warning", "expected"};

/* One finding in one case. */
typedef struct showing {
    const pp_record_case *entry;
    json_t *finding;
    char *name;
    const json_t *frame;
    state state;
} showing;

static void clear_showing(void *item) {
    json_decref(((showing *)item)->finding);
    free(((showing *)item)->name);
}

static showing examine(const pp_record_run *run, const pp_record_case *entry, json_t *finding) {
    const json_t *clause = json_object_get(run->clauses, pp_field_text(finding, "clause"));
    bool mild = pp_field_is(clause, "level", "SHOULD");
    pp_cause cause = pp_cause_find(finding, entry->id, mild);
    /* The baseline was asked about the name that the run gave. */
    if (*pp_field_text(finding, "fault")) {
        free(cause.name);
        cause.name = pp_copy(pp_field_text(finding, "fault"));
    }
    bool warns = mild && !run->strict && !pp_finding_is_undefined(finding);
    state found = json_object_get(finding, "expected") ? EXPECTED : warns ? WARNING : FAILING;
    return (showing){entry, json_incref(finding), cause.name, cause.frame, found};
}

static GArray *find_showings(const pp_record *record, const pp_record_run *run) {
    GArray *showings = g_array_new(FALSE, FALSE, sizeof(showing));
    g_array_set_clear_func(showings, clear_showing);
    for (size_t i = 0; run && i < run->case_count; i++) {
        const pp_record_case *entry = &run->cases[i];
        json_t *result = entry->failures ? pp_record_saved_result(record, entry) : NULL;
        const json_t *findings = json_object_get(result, "findings");
        for (size_t j = 0; j < json_array_size(findings); j++) {
            if (!pp_finding_blames_backend(json_array_get(findings, j)))
                continue;
            showing found = examine(run, entry, json_array_get(findings, j));
            g_array_append_val(showings, found);
        }
        json_decref(result);
    }
    return showings;
}

/* Returns the name of the habit that `name` could be part of, which the caller frees, or null.
 * Hangs are named by the call that is stuck, and checks by their words, so they have none. */
static char *habit_of(const char *name) {
    size_t length = strcspn(name, "/");
    if (!g_str_has_prefix(name + length, "/" PP_CAUSE_NO_MEMORY "/") ||
        g_str_has_prefix(name, "hang/") || g_str_has_prefix(name, "fail/") ||
        g_str_has_prefix(name, "excess/"))
        return NULL;
    return pp_format("%.*s/" PP_CAUSE_NO_MEMORY "/*", (int)length, name);
}

static json_t *member(json_t *object, const char *key, json_t *(*make)(void)) {
    if (!json_object_get(object, key))
        json_object_set_new(object, key, make());
    return json_object_get(object, key);
}

static void join_habits(GArray *showings) {
    json_t *places = json_object();
    showing *all = (showing *)showings->data;
    for (size_t i = 0; i < showings->len; i++) {
        g_autofree char *habit = habit_of(all[i].name);
        if (habit)
            json_object_set_new(member(places, habit, json_object), all[i].name, json_true());
    }
    for (size_t i = 0; i < showings->len; i++) {
        g_autofree char *habit = habit_of(all[i].name);
        if (habit && json_object_size(json_object_get(places, habit)) >= PLACES_OF_A_HABIT) {
            free(all[i].name);
            all[i].name = g_steal_pointer(&habit);
        }
    }
    json_decref(places);
}

/* What a replay takes beyond the case: a fault point, a schedule and a program. */
static size_t trial_length(const json_t *finding) {
    const char *token = pp_field_text(finding, "replay");
    return strlen(token) - strcspn(token, ".");
}

/* A written case is simpler than a generated one, and any is quicker to see than a timeout. */
static int by_simplicity(const void *left, const void *right) {
    size_t ranks[2][5];
    for (size_t i = 0; i < 2; i++) {
        const showing *each = i ? right : left;
        const size_t rank[] = {each->state, json_object_get(each->finding, "program") != NULL,
                               pp_field_is(each->finding, "kind", "timeout"),
                               trial_length(each->finding), each->entry->position};
        memcpy(ranks[i], rank, sizeof rank);
    }
    for (size_t i = 0; i < sizeof *ranks / sizeof **ranks; i++) {
        if (ranks[0][i] != ranks[1][i])
            return ranks[0][i] < ranks[1][i] ? -1 : 1;
    }
    return 0;
}

/* The lists are objects until all is added, so that a fault in many cases costs no more for each.
 */
static void add_showing(json_t *faults, const showing *found) {
    json_t *fault = member(faults, found->name, json_object);
    if (!json_object_size(fault))
        json_object_update_new(fault, json_pack("{ss ss ss sO}", "name", found->name, "state",
                                                state_names[found->state], "simplest",
                                                found->entry->id, "finding", found->finding));
    g_autofree char *place = found->frame ? pp_describe_frame_briefly(found->frame) : NULL;
    if (place)
        member(member(fault, "places", json_object), place, json_true);
    if (*pp_field_text(found->finding, "clause"))
        member(member(fault, "clauses", json_object), pp_field_text(found->finding, "clause"),
               json_true);
    member(member(fault, "cases", json_object), found->entry->id, json_true);
}

static void list_keys(json_t *fault, const char *field) {
    json_t *list = json_array(), *unused;
    const char *key;
    json_object_foreach(json_object_get(fault, field), key, unused) {
        json_array_append_new(list, json_string(key));
    }
    json_object_set_new(fault, field, list);
}

json_t *pp_faults_changed(const pp_record *record, const pp_record_run *run, const char *change) {
    const json_t *changes = json_object_get(record->comparison, "faults");
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *each = json_array_get(changes, i);
        if (pp_field_count(each, "run") == (uint64_t)(run - record->runs) &&
            pp_field_is(each, "change", change))
            json_array_append(names, json_object_get(each, "name"));
    }
    return names;
}

json_t *pp_faults_group(const pp_record *record, const pp_record_run *run) {
    g_autoptr(GArray) showings = find_showings(record, run);
    join_habits(showings);
    g_array_sort(showings, by_simplicity);
    json_t *by_name = json_object(), *faults = json_array(), *fault;
    for (size_t i = 0; i < showings->len; i++)
        add_showing(by_name, &g_array_index(showings, showing, i));
    json_t *fresh = pp_faults_changed(record, run, "new");
    size_t new_count = 0;
    const char *name;
    json_object_foreach(by_name, name, fault) {
        list_keys(fault, "places");
        list_keys(fault, "clauses");
        list_keys(fault, "cases");
        bool is_new = pp_json_holds(fresh, name);
        json_object_set_new(fault, "new", json_boolean(is_new));
        json_array_insert(faults, is_new ? new_count++ : json_array_size(faults), fault);
    }
    json_decref(fresh);
    json_decref(by_name);
    return faults;
}

/* Either name may be that of a habit. */
static bool is_among(const char *name, json_t *faults) {
    g_autofree char *habit = habit_of(name);
    const char *other;
    json_t *unused;
    if (json_object_get(faults, name) || (habit && json_object_get(faults, habit)))
        return true;
    if (!g_str_has_suffix(name, "*"))
        return false;
    json_object_foreach(faults, other, unused) {
        if (g_pattern_match_simple(name, other))
            return true;
    }
    return false;
}

/* Release 0.1.0 recorded too little to name a fault alike, so there the case must speak for it. */
static bool recurs_unnamed(const showing *found, const pp_record *other,
                           const pp_record_case *there) {
    json_t *result = there && there->failures ? pp_record_saved_result(other, there) : NULL;
    const json_t *findings = json_object_get(result, "findings");
    bool recurs = (!json_object_get(found->finding, "fault") ||
                   !json_object_get(json_array_get(findings, 0), "fault")) &&
                  pp_findings_hold_like(findings, found->finding, PP_ALIKE_IN_FUNCTION);
    json_decref(result);
    return recurs;
}

json_t *pp_faults_only_in(const pp_record *record, const pp_record_run *run, const pp_record *other,
                          const pp_record_run *other_run, bool only_retested) {
    g_autoptr(GArray) ours = find_showings(record, run), theirs = find_showings(other, other_run);
    join_habits(ours);
    join_habits(theirs);
    json_t *known = json_object(), *absent = json_object(), *names = json_array(), *flag;
    for (size_t i = 0; i < theirs->len; i++)
        member(known, g_array_index(theirs, showing, i).name, json_true);
    for (size_t i = 0; i < ours->len; i++) {
        const showing *found = &g_array_index(ours, showing, i);
        const pp_record_case *there =
            other_run ? pp_record_find(other_run, found->entry->id) : NULL;
        bool doubtful = only_retested && !pp_record_has_answer(other, there);
        member(absent, found->name, json_true);
        if (doubtful || is_among(found->name, known) || recurs_unnamed(found, other, there))
            json_object_set_new(absent, found->name, json_false());
    }
    const char *name;
    json_object_foreach(absent, name, flag) {
        if (json_is_true(flag))
            json_array_append_new(names, json_string(name));
    }
    json_decref(known);
    json_decref(absent);
    return names;
}

json_t *pp_faults_accepted_in_vain(const pp_record *record, const pp_record_run *run) {
    const json_t *accepted = json_object_get(json_object_get(run->header, "baseline"), "faults");
    json_t *names = json_array();
    if (run->partial || !json_array_size(accepted) || pp_record_totals(record).incomplete)
        return names;
    g_autoptr(GArray) showings = find_showings(record, run);
    for (size_t i = 0; i < json_array_size(accepted); i++) {
        bool met = false;
        for (size_t j = 0; !met && j < showings->len; j++)
            met = g_pattern_match_simple(pp_json_text(json_array_get(accepted, i)),
                                         g_array_index(showings, showing, j).name);
        if (!met)
            json_array_append(names, json_array_get(accepted, i));
    }
    return names;
}

char *pp_faults_headline(const pp_record *record, const json_t *faults) {
    size_t count = json_array_size(faults), fresh = 0, states[STATE_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        fresh += pp_field_flag(json_array_get(faults, i), "new");
        for (state each = 0; each < STATE_COUNT; each++)
            states[each] += pp_field_is(json_array_get(faults, i), "state", state_names[each]);
    }
    GString *text = g_string_new("");
    g_string_printf(text, "%zu fault%s", count, count == 1 ? "" : "s");
    if (record->comparison)
        g_string_append_printf(text, ", %zu new", fresh);
    if (states[WARNING])
        g_string_append_printf(text, ", %zu against a SHOULD only", states[WARNING]);
    if (states[EXPECTED])
        g_string_append_printf(text, ", %zu expected by the baseline", states[EXPECTED]);
    return g_string_free(text, FALSE);
}

char *pp_faults_symptom(const json_t *fault) {
    const char *text = pp_field_text(json_object_get(fault, "finding"), "message");
    size_t length = strcspn(text, "\n"), shown = pp_printable_prefix(text, length, LONGEST_SYMPTOM);
    return pp_format("%.*s%s", (int)shown, text, shown < length ? "..." : "");
}

char *pp_faults_clauses(const json_t *fault, const pp_record_run *run) {
    const json_t *ids = json_object_get(fault, "clauses");
    GString *text = g_string_new("");
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const char *id = pp_json_text(json_array_get(ids, i));
        const json_t *clause = json_object_get(run->clauses, id);
        g_string_append_printf(text, "%s%s", i ? ", " : "", id);
        if (clause)
            g_string_append_printf(text, " (%s)", pp_field_text(clause, "level"));
    }
    return g_string_free(text, FALSE);
}
