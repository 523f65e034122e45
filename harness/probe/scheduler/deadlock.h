/* Reports a run that can get no further, with what each thread is waiting for. Where something out
 * of the scheduler's sight might yet help, the run is inconclusive instead. */
#ifndef POOLPROOF_PROBE_SCHEDULER_DEADLOCK_H
#define POOLPROOF_PROBE_SCHEDULER_DEADLOCK_H

#include "probe/scheduler/run_state.h"

/* No thread can run, and none has a deadline. */
_Noreturn void pp_deadlock_report(pp_thread *self);

/* Threads run, but will never be done, for the reason given. */
_Noreturn void pp_deadlock_report_endless(pp_thread *self, const char *reason);

/* Answers PP_SUMMONS_DESCRIBE. */
void pp_deadlock_describe(pp_thread *self);

#endif
