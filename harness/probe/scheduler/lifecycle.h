/* How threads enter and leave the scheduler. Outside a controlled run these do nothing. */
#ifndef POOLPROOF_PROBE_SCHEDULER_LIFECYCLE_H
#define POOLPROOF_PROBE_SCHEDULER_LIFECYCLE_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

typedef struct pp_thread pp_thread;

/* Where the function that uses this was called from. */
#define PP_CALLER ((uintptr_t)__builtin_return_address(0))

/* Under `poolproof explore`, becomes the fork server, and returns in each trial. It must come
 * before the first thread, which a library may start as it loads. */
void pp_thread_serve_explorer(void);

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
