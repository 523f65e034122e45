/* The threads of a pool. */
#ifndef POOLPROOF_THREAD_POOL_WORKER_H
#define POOLPROOF_THREAD_POOL_WORKER_H

#include "queue.h"

#include <pthread.h>

typedef struct pp_worker {
    pp_queue queue;
    pp_thread_pool *pool;
    struct hwloc_bitmap_s *processors; /* null to keep the inherited mask */
    pp_status pinned;
    bool started;
    pthread_t thread;
    void *managed_thread; /* in place of `thread`, if the pool has a manager */
} pp_worker;

/* Starts every worker, and waits for those with an affinity to apply it. After a failure some may
 * be running: call pp_workers_stop. */
pp_status pp_workers_start(pp_thread_pool *pool);

/* Ends and joins the workers that started. No work may be left. */
void pp_workers_stop(pp_thread_pool *pool);

#endif
