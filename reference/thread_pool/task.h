/* Tasks: placing them in the workers' queues, and taking them out. Thread-safe. */
#ifndef POOLPROOF_THREAD_POOL_TASK_H
#define POOLPROOF_THREAD_POOL_TASK_H

#include "pool_state.h"

/* pp_thread_pool_submit, on behalf of `client`, which must last until pp_task_wait returns. */
void pp_task_submit(pp_thread_pool *pool, pp_client *client, pp_task task, void *context);

/* Returns when `client` has no task left on any pool. `pool` is one of those that it uses. */
void pp_task_wait(const pp_thread_pool *pool, pp_client *client);

/* Runs some tasks from the worker's queue, or else from others'. Returns false if it found none. */
bool pp_task_run_next(pp_worker *worker);

/* Whether any queue holds a task. Its loads are sequentially consistent. */
bool pp_task_is_queued(pp_thread_pool *pool);

#endif
