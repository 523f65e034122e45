#include "visit.h"

#include "denormal.h"
#include "pool_state.h"

/* Not initial-exec, for the reason that cache/readers.h gives. */
static _Thread_local pp_visit *innermost;

/* A new thread inherits its creator's mode, so a worker sets its own even without the option. */
static bool sets_denormal_mode(const pp_visit *visit) {
    return visit->worker || visit->pool->denormal_as_zero;
}

void pp_visit_begin(pp_visit *visit, const pp_thread_pool *pool, pp_worker *worker) {
    *visit = (pp_visit){.pool = pool, .worker = worker, .outer = innermost};
    innermost = visit;
    if (sets_denormal_mode(visit))
        visit->outer_denormal_mode =
            pp_denormal_swap(pool->denormal_as_zero ? PP_DENORMAL_FLUSH : 0);
}

void pp_visit_end(const pp_visit *visit) {
    if (sets_denormal_mode(visit))
        pp_denormal_swap(visit->outer_denormal_mode);
    innermost = visit->outer;
}

const pp_visit *pp_visit_find(const pp_thread_pool *pool) {
    const pp_visit *found = NULL;
    for (const pp_visit *visit = innermost; visit; visit = visit->outer)
        if (visit->pool == pool)
            found = visit;
    return found;
}
