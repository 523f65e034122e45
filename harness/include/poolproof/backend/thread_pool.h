/* Part of <poolproof/backend.h>: a pool of threads that runs loops, tasks or both.
 *
 * Capabilities that an adapter declares:
 *   thread_pool.caller          the caller counts as one of the N threads, so there are N-1 workers
 *   thread_pool.nested          a loop may start inside any loop, or a task of its own pool
 *   thread_pool.rebalances      any index of a loop that has not begun can pass to an idle thread,
 *                               even one that is waiting for an outer loop
 *   thread_pool.drains          destroy runs the queued tasks, and those that they submit
 *   thread_pool.shared_workers  workers belong to the process and outlive their pool
 *   thread_pool.fork            a forked child may call a pool that its parent made
 *   thread_pool.spin            the library honours the option `spin`
 *   thread_pool.affinity        ... `affinity`
 *   thread_pool.denormal        ... `denormal_as_zero`
 *   thread_pool.manager         ... `create_thread` and `join_thread`
 * An option whose capability is not declared is always zero. Having `parallel_for`, `submit` or
 * `wait` gives the capability of that name, such as thread_pool.submit.
 *
 * Designs, for `designs` in pp_backend. They speak of these pools, and not of a session's:
 *   thread_pool.one_caller       calls on one pool must not overlap. Its own work may not call it,
 *                                except to start a loop under thread_pool.nested
 *   thread_pool.no_default_size  `threads` must not be 0
 *   thread_pool.drain_refuses    under thread_pool.drains, a task or a loop may be refused once
 *                                destroy has begun
 *   thread_pool.wait_flushes     `wait` does not cover tasks that are submitted after it began
 * Without the first, a pool has the capability thread_pool.many_callers, without the second
 * thread_pool.default_size, and without the last thread_pool.wait_drains.
 *
 * Bounds:
 *   thread_pool.spin_microseconds  how long an idle worker spins by default before it sleeps
 *   thread_pool.queue_length       the most tasks that can be queued for each thread */
#ifndef POOLPROOF_BACKEND_THREAD_POOL_H
#define POOLPROOF_BACKEND_THREAD_POOL_H

/* `index` counts from 0. */
typedef void (*pp_backend_loop_body)(void *context, size_t index);
typedef void (*pp_backend_task)(void *context);

typedef enum pp_backend_spin {
    PP_BACKEND_SPIN_DEFAULT = 0,
    PP_BACKEND_SPIN_OFF = 1,
    PP_BACKEND_SPIN_ON = 2,
} pp_backend_spin;

/* The struct and its string last only for the call that is given them. */
typedef struct pp_backend_pool_options {
    size_t size;
    uint32_t threads; /* 0 for the library's default */
    pp_backend_spin spin;
    const char *affinity; /* as in "1,2;3-4"; may be null */
    bool denormal_as_zero;
    /* The user's thread manager. Pass each hook on as it is, even if the other is null.
     * `create_thread` starts a thread that calls `run(argument)` and returns its handle, or null on
     * failure; `join_thread` waits for that thread and frees the handle. */
    void *(*create_thread)(void *manager, void (*run)(void *argument), void *argument);
    void (*join_thread)(void *thread);
    void *manager;
} pp_backend_pool_options;

/* Any thread may call any function, and several may use one pool at once unless it is declared
 * thread_pool.one_caller. */
typedef struct pp_backend_thread_pool {
    pp_backend_component component;
    pp_backend_status (*create)(const pp_backend_pool_options *options, void **pool);
    /* No other call is in progress, except from the pool's own tasks. After an error, such as
     * PP_BACKEND_BUSY on one of its own workers, the pool is still there. */
    pp_backend_status (*destroy)(void *pool);

    /* The rest are optional. */

    /* Calls `body` for each index below `count`, and returns when all have finished. Ask the
     * library for its finest grain: a scenario may block one index until another has begun. After
     * an error no index has run. */
    pp_backend_status (*parallel_for)(void *pool, size_t count, pp_backend_loop_body body,
                                      void *context);
    /* Has `task` called once, perhaps before it returns. After an error the task never runs. */
    pp_backend_status (*submit)(void *pool, pp_backend_task task, void *context);
    /* Returns when the tasks submitted before the call, and those that they submit, have ended. */
    pp_backend_status (*wait)(void *pool);
} pp_backend_thread_pool;

#endif
