/* The inside of a pool. Loops are offered in a few slots that every worker watches (loop.c), tasks
 * go into the workers' queues (task.c), and a worker that finds neither spins and then sleeps
 * (worker.c). */
#ifndef POOLPROOF_THREAD_POOL_POOL_H
#define POOLPROOF_THREAD_POOL_POOL_H

#include "client.h"
#include "fork.h"
#include "loop.h"
#include "parking.h"
#include "worker.h"

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps writers apart */
struct pp_thread_pool {
    /* Constant while work runs. */
    unsigned worker_count;
    unsigned loop_count;
    pp_worker *workers;
    pp_loop *loops;
    pp_share *shares; /* for each loop, one for each thread */
    uint64_t spin_nanoseconds;
    unsigned fork_generation;
    bool denormal_as_zero;
    atomic_bool stopping;
    pp_thread_manager manager;
    pp_latch pinning; /* workers that have yet to apply their affinity */

    PP_OWN_CACHE_LINE pp_parking parking;
    pp_client client; /* for work that comes through the pool's own functions */
};

/* Whether this is a forked child's copy. It has no workers, and its locks and counts are as they
 * happened to be at the fork, so nothing may touch them. */
static inline bool pp_pool_is_forked(const pp_thread_pool *pool) {
    return pool->fork_generation != pp_fork_generation;
}

static inline bool pp_pool_has_workers(const pp_thread_pool *pool) {
    return pool->worker_count > 0 && !pp_pool_is_forked(pool);
}

#endif
