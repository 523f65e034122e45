/* Taking turns. A thread announces each step before it takes it, and that is where the turn may
 * pass to another. */
#ifndef POOLPROOF_PROBE_SCHEDULER_TURN_H
#define POOLPROOF_PROBE_SCHEDULER_TURN_H

#include "probe/jitter.h"
#include "probe/scheduler/run_state.h"

pp_thread *pp_turn_enter_controlled(void);

/* Begins an interposed call. Returns the calling thread, which has the turn and must call
 * pp_turn_leave; or null if the call must go straight to the C library. */
static inline pp_thread *pp_turn_enter(void) {
    if (pp_jitter_seed)
        pp_jitter_delay();
    return *pp_controlled ? pp_turn_enter_controlled() : NULL;
}

static inline void pp_turn_leave(pp_thread *self) {
    atomic_store_explicit(&self->place, PP_PLACE_OUTSIDE, memory_order_release);
}

/* Whether this access or poll is to be no step, so that long work runs at nearly its real speed. */
static inline bool pp_turn_coasts(void) {
    return pp_the_run.coast > 0 && pp_the_run.coast--;
}

/* Whether a change in what a plain access finds shows that the thread is getting somewhere. A loop
 * that watches the clock keeps the time in its own variables. And what a store to one of those
 * overwrites may be junk, which differs from one process to the next. */
static inline bool pp_turn_value_counts(const pp_thread *self, const void *object, bool writes) {
    const uintptr_t own_frames = 256; /* the top of a thread's stack is only known to within this */
    const char here = 0;
    return !(writes || self->spin.watches_clock) ||
           (uintptr_t)object - (uintptr_t)&here >= self->stack_top + own_frames - (uintptr_t)&here;
}

/* While every data race is found, a switch at a plain access could show nothing that a switch at
 * the step before it does not. So most are only counted, which needs no turn. */
static inline bool pp_turn_may_glide(const pp_thread *self) {
    return self->spin.glided < self->spin.most_glided;
}

static inline void pp_turn_glide(pp_thread *self, const void *object, bool writes, uint64_t value) {
    value = pp_turn_value_counts(self, object, writes) ? value : 0;
    uint64_t values = self->spin.glided_values;
    self->spin.glided_values = (values << 7 | values >> 57) + value;
    self->spin.glided_objects = self->spin.glided_objects * 9 + (uintptr_t)object;
    self->spin.glided++;
}

/* Lets other threads run before the step that `self->step` describes. It finds `value` in its
 * object, by which a loop that gets nowhere is recognised. */
void pp_turn_take(pp_thread *self, uint64_t value);

/* Inline, since to copy a step that has only just been written stalls the processor. */
static inline void pp_turn_step_reading(pp_thread *self, pp_step step, uint64_t value) {
    self->step = step;
    pp_turn_take(self, value);
}

static inline void pp_turn_step(pp_thread *self, pp_step step) {
    pp_turn_step_reading(self, step, 0);
}

/* A second step for the call that has just taken effect, before the code that follows it. */
void pp_turn_step_after(pp_thread *self, pp_step_kind kind, const char *what);

/* Enters, takes a step and leaves, for a call that needs no more of the scheduler than that. */
void pp_turn_call(pp_step step);

/* The same for a step that may have to wait. Returns whether the wait was satisfied, rather than
 * timed out, cancelled or cut short for no reason. */
bool pp_turn_wait(pp_thread *self, pp_step step, pp_wait wait);

/* Returns at `deadline`, or sooner if the thread is cancelled. */
void pp_turn_sleep(pp_thread *self, uint64_t deadline, uintptr_t caller);

/* If the thread has been cancelled, and allows it, ends it. It must be outside the scheduler. */
static inline void pp_turn_test_cancel(pp_thread *self) {
    self->cancelled = false; /* the C library remembers it, if it is disabled for now */
    pthread_testcancel();
}

/* Returns the thread to run after `self`, which need not be live, moving time on if it has to. Ends
 * the process if there will never be one. */
pp_thread *pp_turn_find_next(pp_thread *self, bool gives_way);

/* Returns when it is this thread's turn. */
void pp_turn_park(pp_thread *self);

#endif
