/* Follows the script that a trial was given, and writes down the one that it really takes. */
#ifndef POOLPROOF_PROBE_SCHEDULER_SCRIPT_H
#define POOLPROOF_PROBE_SCHEDULER_SCRIPT_H

#include "probe/scheduler/turn.h"

typedef enum pp_choice {
    PP_CHOICE_EVEN,
    PP_CHOICE_SPURIOUS, /* seldom anything but 0 */
} pp_choice;

#pragma GCC visibility push(hidden)

/* Whether the run follows a script rather than a strategy. */
static inline bool pp_script_rules(void) {
    return pp_the_run.schedule->recipe.strategy == PP_STRATEGY_SCRIPT;
}

/* Whether the script gives a value for the thread's present decision. */
bool pp_script_dictates(pp_thread *self, uint32_t *value);

/* The thread's present decision was not the default. */
void pp_script_record(const pp_thread *self, uint32_t value);

/* A decision other than whose turn it is: a number below `choices`, 0 by default. */
uint32_t pp_script_choose(pp_thread *self, uint32_t choices, pp_choice choice);

#pragma GCC visibility pop

#endif
