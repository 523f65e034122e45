#include "reports/compare.h"

#include "reports/fields.h"
#include "reports/finding.h"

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
        alike &=
            pp_findings_hold_like(json_object_get(old, "findings"), json_array_get(findings, i));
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

json_t *pp_compare(const pp_record *record, const pp_record *earlier) {
    json_t *changes = json_array();
    for (size_t i = 0; i < record->run_count; i++)
        compare_run(changes, record, &record->runs[i], earlier);
    return json_pack("{ss ss so}", "type", "comparison", "since",
                     pp_field_text(earlier->runs[0].header, "started"), "changes", changes);
}
