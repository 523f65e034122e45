/* A thread's stay inside a pool's work: a worker's whole life, or a caller's share. It has the
 * pool's floating-point mode, and must not wait for that pool. Visits nest. */
#ifndef POOLPROOF_THREAD_POOL_VISIT_H
#define POOLPROOF_THREAD_POOL_VISIT_H

#include <poolproof/thread_pool.h>

typedef struct pp_visit {
    const pp_thread_pool *pool;
    struct pp_worker *worker; /* null for a caller */
    struct pp_visit *outer;
    uint64_t outer_denormal_mode;
} pp_visit;

void pp_visit_begin(pp_visit *visit, const pp_thread_pool *pool, struct pp_worker *worker);
void pp_visit_end(const pp_visit *visit);

/* Returns the calling thread's outermost visit to `pool`, or null. */
const pp_visit *pp_visit_find(const pp_thread_pool *pool);

#endif
