/* The threads that wait on a condition variable, futex or barrier. */
#ifndef POOLPROOF_PROBE_SCHEDULER_WAIT_QUEUE_H
#define POOLPROOF_PROBE_SCHEDULER_WAIT_QUEUE_H

#include "probe/scheduler/run_state.h"

#define PP_QUEUE_ALL UINT32_MAX

uint32_t pp_queue_length(pp_queue queue, const void *object);

/* Wakes up to `most` waiters that share a bit with `mask`, and returns how many. Which ones is part
 * of the schedule; by default, those that have waited longest. */
uint32_t pp_queue_wake(pp_thread *self, pp_queue queue, const void *object, uint32_t most,
                       uint32_t mask);

/* Has up to `most` of a futex's waiters wait on another instead, and returns how many. */
uint32_t pp_queue_move(const void *from, const void *to, uint32_t most);

#endif
