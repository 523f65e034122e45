/* The threads of a pool. */
#ifndef POOLPROOF_THREAD_POOL_WORKER_H
#define POOLPROOF_THREAD_POOL_WORKER_H

#include "pool_state.h"

/* Starts every worker, and waits for those with an affinity to apply it. After a failure some may
 * be running: call pp_workers_stop. */
pp_status pp_workers_start(pp_thread_pool *pool);

/* Ends and joins the workers that started. No work may be left. */
void pp_workers_stop(pp_thread_pool *pool);

#endif
