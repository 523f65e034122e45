#include "reports/record.h"

#include "reports/fields.h"
#include "reports/finding.h"
#include "reports/memory.h"

#include <stdlib.h>

void pp_record_free(pp_record *record) {
    for (pp_record_run *run = record->runs; run != record->runs + record->run_count; run++) {
        for (size_t i = 0; i < run->case_count; i++) {
            free(run->cases[i].id);
            free(run->cases[i].problem);
            json_decref(run->cases[i].covers);
        }
        free(run->cases);
        free(run->label);
        json_decref(run->header);
        json_decref(run->clauses);
        json_decref(run->places);
        json_decref(run->code);
        json_decref(run->shards);
    }
    free(record->runs);
    json_decref(record->comparison);
    if (record->file)
        fclose(record->file);
    *record = (pp_record){0};
}

bool pp_record_is_unplanned(const pp_record *record) {
    return record->run_count == 1 && pp_field_flag(record->runs[0].header, "unplanned");
}

const char *pp_record_find_other_code(json_t *code, json_t *known) {
    const char *path, *known_path;
    json_t *hash, *known_hash;
    json_object_foreach(code, path, hash) {
        bool found = false;
        json_object_foreach(known, known_path, known_hash) {
            found |= json_equal(hash, known_hash);
        }
        if (!found)
            return path;
    }
    return NULL;
}

pp_record_case *pp_record_find(const pp_record_run *run, const char *id) {
    const json_t *place = json_object_get(run->places, id);
    return place ? &run->cases[json_integer_value(place)] : NULL;
}

json_t *pp_record_saved_result(const pp_record *record, const pp_record_case *entry) {
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length = -1;
    if (entry->offset && fseeko(record->file, entry->offset, SEEK_SET) == 0)
        length = getline(&line, &capacity, record->file);
    json_t *result = length > 0 ? json_loadb(line, (size_t)length, 0, NULL) : NULL;
    free(line);
    return result;
}

json_t *pp_record_result(const pp_record *record, const pp_record_case *entry) {
    const char *status = pp_case_status_name(entry->status);
    const char *message = entry->problem ? entry->problem : "the run ended before this case did";
    if (entry->status != PP_CASE_NOT_RUN || (entry->offset && !entry->unfinished)) {
        json_t *result = pp_record_saved_result(record, entry);
        if (result)
            return result;
        message = "its result can no longer be read from the journal";
    }
    return json_pack("{ss ss s[{ss ss}]}", "id", entry->id, "status", status, "findings", "kind",
                     status, "message", message);
}

bool pp_record_has_answer(const pp_record *record, const pp_record_case *entry) {
    if (!entry || entry->status != PP_CASE_EXPECTED_FAIL)
        return entry && entry->status != PP_CASE_SKIP && entry->status != PP_CASE_INCONCLUSIVE &&
               entry->status != PP_CASE_NOT_RUN && entry->status != PP_CASE_ERROR;
    json_t *result = pp_record_result(record, entry);
    bool answered =
        !pp_finding_is_undecided(json_array_get(json_object_get(result, "findings"), 0));
    json_decref(result);
    return answered;
}

/* A shard may hold only cases that its backend skips, unless the backend offers nothing at all. */
static bool tested_nothing(const pp_record *record, const pp_record_run *run) {
    size_t backends = 0, ran[2] = {0};
    for (size_t i = 0; i < run->case_count; i++) {
        backends += !run->cases[i].of_driver;
        ran[run->cases[i].of_driver] += run->cases[i].status != PP_CASE_SKIP;
    }
    bool lone_shard =
        !record->merged && pp_field_count(json_object_get(run->header, "shard"), "count") > 1;
    const json_t *offers = json_object_get(json_object_get(run->header, "backend"), "capabilities");
    if (lone_shard && (!backends || json_array_size(offers)))
        return false;
    return !ran[backends == 0];
}

pp_totals pp_record_totals(const pp_record *record) {
    pp_totals totals = {0};
    bool nothing_ran = false;
    for (const pp_record_run *run = record->runs; run != record->runs + record->run_count; run++) {
        for (size_t i = 0; i < run->case_count; i++) {
            const pp_record_case *entry = &run->cases[i];
            totals.statuses[entry->status]++;
            totals.tallies[pp_case_status_tally(entry->status, run->strict)]++;
            totals.driver_cases += entry->of_driver;
            totals.driver_passes += entry->of_driver && entry->status == PP_CASE_PASS;
            totals.incomplete |= entry->status == PP_CASE_NOT_RUN || entry->unfinished;
        }
        totals.cases += run->case_count;
        totals.seconds += run->seconds;
        nothing_ran |= tested_nothing(record, run);
    }
    bool failed = totals.tallies[PP_TALLY_FAILURE] + totals.tallies[PP_TALLY_ERROR];
    if (totals.incomplete || (!failed && !nothing_ran && totals.statuses[PP_CASE_INCONCLUSIVE]))
        totals.exit_code = PP_EXIT_INCOMPLETE;
    else if (failed)
        totals.exit_code = PP_EXIT_FAILED;
    else if (nothing_ran)
        totals.exit_code = PP_EXIT_USAGE;
    return totals;
}
