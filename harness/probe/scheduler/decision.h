/* Makes each decision, by the script that the trial was given or else by its strategy, and writes
 * down the script that it really takes. */
#ifndef POOLPROOF_PROBE_SCHEDULER_DECISION_H
#define POOLPROOF_PROBE_SCHEDULER_DECISION_H

#include "probe/scheduler/strategy.h"

/* Whether the run follows a script rather than a strategy. */
static inline bool pp_script_rules(void) {
    return pp_the_run.schedule->recipe.strategy == PP_STRATEGY_SCRIPT;
}

/* Whether the script gives a value for the thread's present decision. */
bool pp_script_dictates(pp_thread *self, uint32_t *value);

/* Whose turn it is, among `ready`, which may be overwritten; `usual` by default. */
pp_thread *pp_decide_turn(pp_thread *self, pp_thread **ready, uint32_t count, pp_thread *usual);

/* A decision other than whose turn it is: a number below `choices`, 0 by default. */
uint32_t pp_decide_number(pp_thread *self, uint32_t choices, pp_choice choice);

#endif
