/* How threads enter and leave the scheduler. Outside a controlled run these do nothing. */
#ifndef POOLPROOF_PROBE_SCHEDULER_LIFECYCLE_H
#define POOLPROOF_PROBE_SCHEDULER_LIFECYCLE_H

#include "probe/scheduler/run_state.h"

/* Before a thread is created. Returns its record, or null if it will run free. */
pp_thread *pp_thread_announce(uintptr_t routine, const pthread_attr_t *attributes,
                              uintptr_t caller);

/* After the attempt: `handle` is null if it failed. */
void pp_thread_launch(pp_thread *thread, const pthread_t *handle, uintptr_t caller);

/* On the new thread: returns at its first turn. It leaves by itself, after its last destructor. */
void pp_thread_enter(pp_thread *thread);

typedef enum pp_join_result {
    PP_JOIN_UNSCHEDULED, /* the caller must make the real call */
    PP_JOIN_ENDED,       /* a real, untimed join will now return at once */
    PP_JOIN_RUNNING,
} pp_join_result;

/* Waits until `handle` has ended, or `deadline` on `clock` if there is one; or only looks. */
pp_join_result pp_thread_await(pthread_t handle, bool wait, clockid_t clock,
                               const struct timespec *deadline, uintptr_t caller);

#endif
