/* An asymmetric fence, for two threads that each store and then load what the other stored, when
 * one does so far more often. At least one of them sees the other's store if
 *
 *     the frequent side stores with pp_fence_store, and then loads;
 *     the rare side stores, calls pp_fence_everyone, and then loads;
 *
 * and all the other accesses are sequentially consistent.
 *
 * Why. membarrier(2) makes each thread of the process pass a full barrier at some instant during
 * the call, as a signal handler might, so the frequent side need only keep the compiler from
 * swapping its two accesses. If that instant comes after its store, the rare side's load sees the
 * store. If not, it comes before its load, which sees the rare side's store. The kernel promises
 * this on every processor. Without membarrier all four accesses are sequentially consistent, and
 * the load that is last in their total order sees both stores.
 *
 * The fence only decides who sees whom. Data is handed over by release and acquire, which
 * ThreadSanitizer can follow. */
#ifndef POOLPROOF_CACHE_FENCE_H
#define POOLPROOF_CACHE_FENCE_H

#include "branch.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Both sides must use the same one. */
typedef struct pp_fence {
    bool by_kernel;
} pp_fence;

/* Tries membarrier, and falls back if the kernel or a sandbox refuses it. Thread-safe. */
pp_fence pp_fence_choose(void);

/* False, with nothing promised, if membarrier has been forbidden since the fence was chosen. */
bool pp_fence_everyone(pp_fence fence);

/* Also a release. */
static inline void pp_fence_store(pp_fence fence, _Atomic uintptr_t *word, uintptr_t value) {
    if (PP_USUALLY(fence.by_kernel)) {
        atomic_store_explicit(word, value, memory_order_release);
        atomic_signal_fence(memory_order_seq_cst);
    } else {
        atomic_store(word, value);
    }
}

#endif
