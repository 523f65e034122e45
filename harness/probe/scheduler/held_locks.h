/* Which thread holds which lock, and where it took it. Each hold happens after the one before. */
#ifndef POOLPROOF_PROBE_SCHEDULER_HELD_LOCKS_H
#define POOLPROOF_PROBE_SCHEDULER_HELD_LOCKS_H

#include "probe/scheduler/run_state.h"

typedef enum pp_hold_mode {
    PP_HOLD_EXCLUSIVE,
    PP_HOLD_SHARED,
    PP_HOLD_INITIALISING, /* only for reports: an exception may leave it behind */
} pp_hold_mode;

typedef struct pp_hold {
    const void *lock;
    pp_thread *thread;
    pp_hold_mode mode;
    uintptr_t caller;
    const pp_stack *stack; /* null unless the schedule asks for stacks */
} pp_hold;

/* The thread has taken the object of its step. */
void pp_holds_add(pp_thread *self, pp_hold_mode mode);

/* Drops the thread's newest hold on `lock`, or failing that another thread's. */
void pp_holds_remove(pp_thread *self, const void *lock);

/* The newest hold on `lock` that is older than `after`, which may be null; or null. */
const pp_hold *pp_holds_next(const void *lock, const pp_hold *after);

#endif
