/* Runs a plan's cases, each as often as --repeat says and then for as long as --duration allows,
 * and writes their results to the journal as they come. */
#ifndef POOLPROOF_RUNNER_EXECUTE_H
#define POOLPROOF_RUNNER_EXECUTE_H

#include "reports/journal.h"
#include "runner/baseline.h"
#include "runner/run.h"

/* `baseline` may be null. `earlier` is the journal so far of a run that is being resumed, or null.
 * Whether every case ran is for the journal to say. */
void pp_execute(const pp_run_settings *settings, const pp_plan *plan, const pp_baseline *baseline,
                const pp_record *earlier, pp_journal *journal);

#endif
