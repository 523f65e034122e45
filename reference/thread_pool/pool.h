/* The inside of a pool. Loops are offered in a few slots (loop.c) and tasks in queues (task.c).
 * Every worker watches both (pool.c), and one that finds nothing spins and then sleeps (waiting.c).
 * The functions here are thread-safe. */
#ifndef POOLPROOF_THREAD_POOL_POOL_H
#define POOLPROOF_THREAD_POOL_POOL_H

#include "waiting.h"

#include <poolproof/session.h>
#include <pthread.h>

/* On whose behalf work runs: a pool's direct user, or one of the sessions that share it. */
typedef struct pp_client {
    PP_OWN_CACHE_LINE pp_latch tasks; /* queued or running */
    PP_OWN_CACHE_LINE pp_work_callbacks callbacks;
    pp_thread_pool *pools[2]; /* a session's, by lane; or the one pool twice */
} pp_client;

static inline void *pp_client_token(const pp_client *client) {
    const pp_work_callbacks *callbacks = &client->callbacks;
    return callbacks->on_enqueue ? callbacks->on_enqueue(callbacks->context) : NULL;
}

static inline void pp_client_tell(const pp_client *client, void (*callback)(void *, void *),
                                  void *token) {
    if (callback)
        callback(client->callbacks.context, token);
}

/* The indexes from `begin` up to `end` of one loop. */
typedef struct pp_range {
    pp_loop_body body;
    void *context;
    const pp_client *client;
    size_t begin, end;
} pp_range;

/* Idle workers watch every slot, so there are few; and a family has a bit for each. */
#define PP_MOST_SLOTS 32

/* A slot for one loop at a time. All that a helper needs to begin is on one cache line. */
typedef struct pp_loop {
    PP_OWN_CACHE_LINE _Atomic uint64_t offer; /* its family, above the number of open seats */
    pp_latch helpers;                         /* seats that are open or at work */
    uint64_t base;                            /* the indexes of all the slot's earlier loops */
    pp_range range;
    /* Apart, or reserving and freeing the slot would each take that line from the idle workers. */
    PP_OWN_CACHE_LINE atomic_bool in_use;
} pp_loop;

/* A slot has one for each thread. */
typedef struct pp_share {
    PP_OWN_CACHE_LINE _Atomic uint64_t mark; /* as far above `base` as indexes have been taken */
    void *token;                             /* of the seat with this number */
} pp_share;

typedef struct pp_job {
    pp_task task;
    void *context;
    pp_client *client;
    void *token;
    const void *origin; /* the thread that submitted it, or its earliest ancestor */
} pp_job;

typedef struct pp_cell {
    PP_OWN_CACHE_LINE _Atomic uint64_t turn;
    _Atomic(const void *) client, origin; /* the job's, for a look before it is taken */
    pp_job job;
} pp_cell;

/* It begins with its positions and cells at zero. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps writers apart */
typedef struct pp_job_queue {
    size_t length;
    pp_cell *cells;
    PP_OWN_CACHE_LINE _Atomic uint64_t head; /* the next position to pop */
    PP_OWN_CACHE_LINE _Atomic uint64_t tail; /* the next position to push */
    _Atomic uint64_t full_at;                /* where a task last found no room */
} pp_job_queue;

typedef struct pp_worker {
    PP_OWN_CACHE_LINE atomic_bool has_task;
    pp_thread_pool *pool;
    struct hwloc_bitmap_s *processors; /* null to keep the inherited mask */
    pp_status pinned;
    pthread_t thread;
    void *managed_thread; /* in place of `thread`, if the pool has a manager */
} pp_worker;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps writers apart */
struct pp_thread_pool {
    /* Constant while work runs. */
    unsigned threads, started; /* both count the caller */
    unsigned slots, fork_generation;
    pp_worker *workers; /* by thread, so the first is no worker's */
    pp_loop *loops;
    pp_share *shares;
    bool denormal_as_zero;
    atomic_bool stopping;
    pp_thread_manager manager;

    pp_job_queue queue, overflow;
    pp_idlers idlers;
    pp_client client; /* for work that comes through the pool's own functions */
};

/* Rises in a forked child, while that has a single thread. getpid would cost a system call. */
extern unsigned pp_fork_generation __attribute__((visibility("hidden")));

/* A forked child's copy has no workers, and its counts are as they happened to be at the fork. */
static inline bool pp_pool_is_forked(const pp_thread_pool *pool) {
    return pool->fork_generation != pp_fork_generation;
}

static inline bool pp_pool_has_workers(const pp_thread_pool *pool) {
    return pool->threads > 1 && !pp_pool_is_forked(pool);
}

#if defined(__x86_64__)
#define PP_DENORMAL_FLUSH UINT64_C(0x8040) /* MXCSR's flush-to-zero and denormals-are-zero */
#elif defined(__aarch64__)
#define PP_DENORMAL_FLUSH UINT64_C(0x1000000) /* FPCR's flush-to-zero, which covers inputs too */
#else
#define PP_DENORMAL_FLUSH UINT64_C(0) /* not supported */
#endif

/* Sets the calling thread's mode to PP_DENORMAL_FLUSH, to 0, or to an earlier result, and returns
 * the one that it replaced. The rounding mode and the exception flags stay as they are. */
uint64_t pp_denormal_swap(uint64_t mode);

/* A thread's stay inside a pool's work: a worker's whole life, or a caller's part. It has the
 * pool's floating-point mode, and must not wait for that pool. */
typedef struct pp_visit {
    pp_thread_pool *pool;
    struct pp_visit *outer;
    uint64_t outer_denormal_mode;
    /* A visit inherits these from the one to the same pool that it is inside. */
    unsigned thread;            /* a worker's number, from 1; or 0 */
    uint32_t family;            /* a bit for the slot of each loop that is waiting for this work */
    unsigned depth;             /* of tasks that are running inside `submit` */
    struct pp_backlog *backlog; /* for tasks that would be too deep */
} pp_visit;

void pp_visit_begin(pp_visit *visit, pp_thread_pool *pool);
void pp_visit_end(const pp_visit *visit);

/* Returns the calling thread's innermost visit to `pool`, or null. */
const pp_visit *pp_visit_find(const pp_thread_pool *pool);

/* The public functions of these names, on behalf of a client. It must last until its wait ends. */
pp_status pp_client_parallel_for(pp_client *client, pp_lane lane, size_t count, pp_loop_body body,
                                 void *context);
pp_status pp_client_submit(pp_client *client, pp_lane lane, pp_task task, void *context);
pp_status pp_client_wait(pp_client *client);

/* Each does a piece of the work of the visit's pool, or returns false. A loop must have one of the
 * bits of `kin` in its family. */
bool pp_loop_help(pp_visit *visit, uint32_t kin);
bool pp_task_help(pp_visit *visit);

/* Their loads are sequentially consistent. */
bool pp_loop_wants_help(pp_thread_pool *pool);
bool pp_task_wants_help(pp_thread_pool *pool);

#endif
