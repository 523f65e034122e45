/* The inside of a pool. Loops are offered in a few slots that every worker watches (loop.c), tasks
 * go into the workers' queues (task.c), and a worker that finds neither spins and then sleeps
 * (worker.c). */
#ifndef POOLPROOF_THREAD_POOL_POOL_STATE_H
#define POOLPROOF_THREAD_POOL_POOL_STATE_H

#include "fork.h"
#include "parking.h"
#include "queue.h"

#include <pthread.h>

/* What comes with a seat: a run of indexes, and the token of the helper that is asked for. */
typedef struct pp_share {
    PP_OWN_CACHE_LINE _Atomic size_t next;
    size_t end;
    void *token;
} pp_share;

/* A slot for one loop at a time. All that a helper needs to begin is on one cache line. */
typedef struct pp_loop {
    PP_OWN_CACHE_LINE atomic_uint open_seats;
    pp_latch helpers; /* seats other than the caller's that are open or at work */
    bool has_tokens;
    unsigned seats; /* counting the caller's */
    size_t count;
    size_t share_length; /* the first few have one more */
    pp_loop_body body;
    void *context;
    const pp_client *client;
    pp_share *shares;
    /* Apart, or reserving and freeing the slot would each take that line from the idle workers. */
    PP_OWN_CACHE_LINE atomic_bool in_use;
} pp_loop;

typedef struct pp_worker {
    pp_job_queue queue;
    pp_thread_pool *pool;
    struct hwloc_bitmap_s *processors; /* null to keep the inherited mask */
    uint64_t tasks_taken;              /* only its own thread uses this */
    pp_status pinned;
    bool started;
    pthread_t thread;
    void *managed_thread; /* in place of `thread`, if the pool has a manager */
} pp_worker;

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
