/* Turns what became of a case's processes into the journal's "result" record. */
#ifndef POOLPROOF_RUNNER_RESULT_H
#define POOLPROOF_RUNNER_RESULT_H

#include "reports/status.h"
#include "runner/baseline.h"
#include "runner/plan.h"

/* Returns a new result with no runs yet. */
json_t *pp_result_new(const pp_planned *planned);

/* Adds the run that `job` has just ended; with a null job, the error that the plan gives the case.
 * Returns whether that brought a finding of a new kind or clause. */
bool pp_result_add_run(json_t *result, const pp_setup *setup, const pp_planned *planned,
                       const pp_job *job);

/* Sets and returns the status that the findings so far amount to. `baseline` may be null. */
pp_case_status pp_result_judge(json_t *result, const pp_baseline *baseline);

#endif
