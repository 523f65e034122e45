/* The random strategies. Their choices follow from the recipe, and from nothing that ASLR moves. */
#ifndef POOLPROOF_PROBE_SCHEDULER_STRATEGY_H
#define POOLPROOF_PROBE_SCHEDULER_STRATEGY_H

#include "probe/scheduler/run_state.h"

typedef enum pp_choice {
    PP_CHOICE_EVEN,
    PP_CHOICE_SPURIOUS, /* seldom anything but 0 */
    PP_CHOICE_RUN_OUT,  /* whether a spin that is not instrumented does, before it gives way */
    PP_CHOICE_STALE,    /* how many stores a load misses */
    PP_CHOICE_EXCHANGE, /* whether a weak one fails */
} pp_choice;

/* Starts, or starts again, from the recipe's seed. */
void pp_strategy_begin(void);

/* A new thread, whose step is its start. */
void pp_strategy_admit(pp_thread *thread);

/* A thread has announced a step. It may be `blocked`, at a `pause` in its spinning, or have `spent`
 * its time slice. Returns whether to consider a switch even if it is none of those. */
bool pp_strategy_arrive(pp_thread *self, bool blocked, bool pauses, bool spent);

/* Chooses from `ready`, which it may reorder and overwrite. */
pp_thread *pp_strategy_pick(pp_thread *self, pp_thread **ready, uint32_t count);

/* The thread takes its step. It may be one that `changes` what others have been spinning on. */
void pp_strategy_note_step(pp_thread *self, bool changes);

uint32_t pp_strategy_choose(pp_thread *self, uint32_t choices, pp_choice choice);

#endif
