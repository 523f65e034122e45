/* Parallel loops. Thread-safe. */
#ifndef POOLPROOF_THREAD_POOL_LOOP_H
#define POOLPROOF_THREAD_POOL_LOOP_H

#include "pool_state.h"

/* pp_thread_pool_parallel_for, on behalf of `client`. */
void pp_loop_run(pp_thread_pool *pool, const pp_client *client, size_t count, pp_loop_body body,
                 void *context);

/* Takes a seat in one of the pool's loops and works there. Returns false if none was open. */
bool pp_loop_help(pp_thread_pool *pool);

/* Whether any loop has an open seat. Its loads are sequentially consistent. */
bool pp_loop_wants_help(pp_thread_pool *pool);

#endif
