/* Specimens with a data race or too weak a memory order. The group says how the buggy one fails:
 *
 *   race       two accesses conflict, one of them plain, and neither happens before the other
 *   assertion  nothing races and every interleaving is right, but a stale read breaks an assertion
 *   deadlock   the same, but the stale read loses a wake-up
 *   spurious   an assertion fails if a weak compare-and-exchange fails for no reason
 *   correct    there is no bug, only something that looks like one
 *
 * Orders are chosen at run time. Instrumented code hands the chosen order to the probe: gcc passes
 * it on, and clang switches on it. */
#ifndef POOLPROOF_TESTS_EXPLORE_WEAK_H
#define POOLPROOF_TESTS_EXPLORE_WEAK_H

#include "../specimens/specimen.h"

#include <linux/membarrier.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RELAXED memory_order_relaxed
#define ACQUIRE memory_order_acquire
#define RELEASE memory_order_release
#define ACQ_REL memory_order_acq_rel
#define SEQ_CST memory_order_seq_cst

/* An order that the buggy program leaves out. */
#define NEEDED(order) (buggy ? RELAXED : (order))

#define load atomic_load_explicit
#define store atomic_store_explicit
#define exchange atomic_exchange_explicit
#define fetch_add atomic_fetch_add_explicit
#define fence atomic_thread_fence

#define AWAIT(condition)                                                                           \
    while (!(condition))                                                                           \
    sched_yield()

static inline void needed_fence(memory_order order) {
    if (!buggy)
        fence(order);
}

/* The two halves of an asymmetric fence, for use after `enable_heavy_fence`. */
static inline void light_fence(void) {
    atomic_signal_fence(SEQ_CST);
}

static inline void heavy_fence(void) {
    long error = syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
    assert(!error);
}

static inline void enable_heavy_fence(void) {
    long error = syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
    assert(!error);
}

#endif
