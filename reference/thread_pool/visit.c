/* What a thread carries while it does a pool's work. */
#include "pool.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

unsigned pp_fork_generation;

/* Not initial-exec, or a library that holds this could fail to load with dlopen. */
static _Thread_local pp_visit *innermost;

uint64_t pp_denormal_swap(uint64_t mode) {
    uint64_t control = 0;
#if defined(__x86_64__)
    control = _mm_getcsr();
    if ((control & PP_DENORMAL_FLUSH) != mode)
        _mm_setcsr((unsigned)((control & ~PP_DENORMAL_FLUSH) | mode));
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    if ((control & PP_DENORMAL_FLUSH) != mode)
        __asm__ volatile("msr fpcr, %0" : : "r"((control & ~PP_DENORMAL_FLUSH) | mode) : "memory");
#else
    (void)mode;
#endif
    return control & PP_DENORMAL_FLUSH;
}

const pp_visit *pp_visit_find(const pp_thread_pool *pool) {
    const pp_visit *visit = innermost;
    while (visit && visit->pool != pool)
        visit = visit->outer;
    return visit;
}

void pp_visit_begin(pp_visit *visit, pp_thread_pool *pool) {
    const pp_visit *within = pp_visit_find(pool);
    *visit = within ? *within : (pp_visit){.pool = pool};
    visit->outer = innermost;
    innermost = visit;
    if (pool->denormal_as_zero)
        visit->outer_denormal_mode = pp_denormal_swap(PP_DENORMAL_FLUSH);
}

void pp_visit_end(const pp_visit *visit) {
    if (visit->pool->denormal_as_zero)
        pp_denormal_swap(visit->outer_denormal_mode);
    innermost = visit->outer;
}
