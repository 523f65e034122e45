/* The start of a journal: the "run" record, which says all that the results depend on, and the
 * plan. */
#ifndef POOLPROOF_RUNNER_HEADER_H
#define POOLPROOF_RUNNER_HEADER_H

#include "reports/folder.h"
#include "runner/baseline.h"
#include "runner/run.h"

/* Returns a new object from each clause's id to its record. */
json_t *pp_header_clauses(void);

/* Returns a new "run" record. `baseline` may be null. */
json_t *pp_header_make(const pp_run_settings *settings, const pp_plan *plan, json_t *backend,
                       json_t *driver, const pp_baseline *baseline);

/* Puts a journal with the whole plan in place at once. Returns false, having said why. */
bool pp_header_write(const pp_folder *folder, json_t *header, const pp_plan *plan);

/* Whether a run may add to the journal of `earlier`. If not, says what differs. */
bool pp_header_continues(const json_t *header, const pp_record_run *earlier, const char *folder);

/* Writes instead the whole journal of a run that was stopped before it had a plan. */
bool pp_header_write_unplanned(const pp_folder *folder, const pp_setup *setup);

#endif
