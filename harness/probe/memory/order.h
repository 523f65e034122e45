/* Happens-before, and what it makes visible. Where the truth is not known this errs towards more
 * order, which can hide a fault from one schedule but never invents one.
 *
 * Sequentially consistent accesses and fences are ordered as they run. They add no happens-before,
 * and so hide no race: they only make stores visible, as if through one shared clock. */
#ifndef POOLPROOF_PROBE_MEMORY_ORDER_H
#define POOLPROOF_PROBE_MEMORY_ORDER_H

#include "probe/scheduler/run_state.h"

/* Whether any instrumented code is loaded. Until then there is nothing to order. */
extern bool pp_order_matters __attribute__((visibility("hidden")));

/* Set if some edges can no longer be seen or told apart. */
extern bool pp_order_incomplete __attribute__((visibility("hidden")));

/* Set if the C or C++ library may order callbacks unseen, in calls that leave no sign. */
extern bool pp_order_guarded_callbacks __attribute__((visibility("hidden")));

/* Set by each call from instrumented code to code that may synchronise unseen. */
extern volatile bool pp_order_unseen_call __attribute__((visibility("hidden")));

/* Whether races and stale reads can be trusted: every access and edge has been seen. */
bool pp_order_is_known(void);

/* `parent` is null for the first thread. */
void pp_order_admit(pp_thread *thread, pp_thread *parent);

/* The thread that was in `slot` at `tick`. */
const pp_thread *pp_order_thread_at(uint32_t slot, uint32_t tick);

static inline uint32_t pp_order_tick(const pp_thread *self) {
    return self->view.now.slots[self->view.slot].before;
}

/* Adds what the thread has done so far to `clock`, but not what it does next. */
void pp_order_release_to(pp_thread *self, pp_vector_clock *clock);

/* A release happens before each later acquire of the same object. */
void pp_order_release(pp_thread *self, const void *object);
void pp_order_acquire(pp_thread *self, const void *object);

/* The same, but only for what is visible, and in both directions if it `publishes`. */
void pp_order_witness(pp_thread *self, const void *object, bool publishes);

/* All that `other` has done happens before what the thread does next. */
void pp_order_follow(pp_thread *self, pp_thread *other);

/* Adds all that every thread has done to `clock`. */
void pp_order_gather(pp_vector_clock *clock);

/* What the thread has done happens before what any does next. */
void pp_order_precede_all(pp_thread *self);

/* Set once the process has asked for membarrier. Each step's effect then ends a tick. */
extern _Atomic bool pp_order_asymmetric __attribute__((visibility("hidden")));

/* Makes what the thread does next a tick of its own. */
void pp_order_advance(pp_thread *self);

/* Then: all that others have done, up to their last steps, happens before what it does next. */
void pp_order_follow_steps(pp_thread *self);

/* `order` is a memory_order. */
void pp_order_fence(pp_thread *self, int order);

/* The part of a sequentially consistent fence that makes stores visible, as the kernel's has. */
void pp_order_flush(pp_thread *self);

/* What sequentially consistent accesses and fences have made visible; and a new tick of theirs. */
const pp_vector_clock *pp_order_total(void);
uint32_t pp_order_total_tick(void);

/* What threads have taken with them into code that may synchronise unseen. */
pp_vector_clock *pp_order_unseen(void);

/* The thread is in such code, where it may learn all that any other has done. */
void pp_order_go_unseen(pp_thread *self);

static inline bool pp_order_acquires(int order) {
    return order != memory_order_relaxed && order != memory_order_release;
}

static inline bool pp_order_releases(int order) {
    return order >= (int)memory_order_release;
}

#endif
