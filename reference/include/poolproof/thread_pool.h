/* A pool of threads for parallel loops and for tasks.
 *
 * Every function but pp_thread_pool_destroy is thread-safe. Only creation allocates.
 *
 * In a forked child, a pool that the parent made runs all new work on the calling thread and can be
 * destroyed; the parent's tasks do not run there. A child forked by a loop body or a task must call
 * exec or _exit rather than return from it. */
#ifndef POOLPROOF_THREAD_POOL_H
#define POOLPROOF_THREAD_POOL_H

#include <poolproof/status.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PP_THREAD_POOL_MAX_THREADS 4096
#define PP_THREAD_POOL_QUEUE_LENGTH 256 /* tasks, for each worker */
#define PP_SPIN_DEFAULT_MICROSECONDS 300
#define PP_SPIN_OFF (-1)

typedef struct pp_thread_pool pp_thread_pool;

typedef void (*pp_loop_body)(void *context, size_t index);
typedef void (*pp_task)(void *context);

/* Lets the user supply the workers' threads. Give both functions or neither. */
typedef struct pp_thread_manager {
    /* Starts a thread that calls `run(argument)`. Returns its handle, or null on failure. */
    void *(*create)(void *context, void (*run)(void *argument), void *argument);
    /* Waits for `run` to return. Called once for each handle, except in a forked child. */
    void (*join)(void *thread);
    void *context;
} pp_thread_manager;

/* All zeros gives the defaults. */
typedef struct pp_thread_pool_options {
    /* Counts the caller, so there is one worker fewer. With 0, `affinity` decides if it is given;
     * otherwise there is a thread for each physical core in the calling thread's affinity mask, up
     * to the cgroup's CPU quota. */
    unsigned threads;
    /* How long an idle worker looks for work before it sleeps: 0 for the default, or
     * PP_SPIN_OFF. */
    int32_t spin_microseconds;
    /* A group of processors for each worker, as in "1,2;3-4": a list or one range, numbered from 1.
     * If null or empty, the workers inherit the calling thread's mask. */
    const char *affinity;
    /* Flushes denormals to zero in all of the pool's work, the caller's share included. */
    bool denormal_as_zero;
    pp_thread_manager manager;
} pp_thread_pool_options;

/* Makes a pool that the caller owns. `options` may be null, and is not used after the call. On
 * failure `*pool` is untouched and no thread is left: PP_INVALID for a wrong option or a processor
 * that cannot be used, PP_EXHAUSTED if a thread cannot start, PP_NO_MEMORY, or PP_UNSUPPORTED. */
pp_status pp_thread_pool_create(const pp_thread_pool_options *options, pp_thread_pool **pool);

/* Runs the queued tasks and those that they submit, joins the workers and frees `pool`, which may
 * be null. Only its own tasks may still be using it. From inside the pool's own work it does
 * nothing and returns PP_BUSY. */
pp_status pp_thread_pool_destroy(pp_thread_pool *pool);

/* Returns the number of threads, counting the caller. */
unsigned pp_thread_pool_threads(const pp_thread_pool *pool);

/* Calls `body` once for each index below `count`, on the calling thread and on any idle workers.
 * When it returns all have finished and their writes are visible. Loops may nest. Fails only with
 * PP_INVALID, for a null `pool` or `body`. */
pp_status pp_thread_pool_parallel_for(pp_thread_pool *pool, size_t count, pp_loop_body body,
                                      void *context);

/* Has `task` called once: by a worker, by the caller while it waits for a busy pool, or at once by
 * the caller if the queue is full or there are no workers. A queue that a task has found full stays
 * so for tasks until all that was in it has started. Tasks that run at once nest only so deep; a
 * deeper one runs later. Fails only with PP_INVALID, for a null `pool` or `task`. */
pp_status pp_thread_pool_submit(pp_thread_pool *pool, pp_task task, void *context);

/* Returns when no task is queued or running, and their writes are visible. From inside the pool's
 * own work, where it could wait for itself, it returns PP_BUSY. */
pp_status pp_thread_pool_wait(pp_thread_pool *pool);

#ifdef __cplusplus
}
#endif

#endif
