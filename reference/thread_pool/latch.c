/* One futex word holds the count, and a flag that says that a waiter may be asleep.
 *
 * No wake-up is lost. A waiter sleeps only if the kernel still finds the flag and a count above
 * zero in the word. The flag is cleared only while the count is zero, so the subtraction that next
 * reaches zero reads the flag and wakes every sleeper. All of this concerns one word, whose changes
 * every processor sees in the same order, so it needs no ordering beyond that.
 *
 * The work's writes are visible. Each subtraction is a release, and while the latch is shared every
 * change is a read-modify-write, which continues the release sequences before it. The waiter's
 * acquiring load of zero therefore synchronises with all of the subtractions.
 *
 * The latch may be freed at once. After its subtraction a finisher passes the address to the kernel
 * but never follows it; at worst a later futex there wakes spuriously, as any futex may. */
#include "latch.h"

#include "spin.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SLEEPER 0x80000000U

/* A waiter cannot yield to work that has been preempted, so it gives up sooner than a worker. */
static const uint64_t longest_spin_nanoseconds = 50000;

void pp_latch_reset(pp_latch *latch, uint32_t count) {
    atomic_store_explicit(&latch->word, count, memory_order_relaxed);
}

void pp_latch_add(pp_latch *latch) {
    atomic_fetch_add_explicit(&latch->word, 1, memory_order_relaxed);
}

void pp_latch_finish(pp_latch *latch, uint32_t count) {
    uint32_t before = atomic_fetch_sub_explicit(&latch->word, count, memory_order_release);
    if (before == (SLEEPER | count))
        syscall(SYS_futex, &latch->word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static bool replace(pp_latch *latch, uint32_t expected, uint32_t desired) {
    return atomic_compare_exchange_strong_explicit(&latch->word, &expected, desired,
                                                   memory_order_relaxed, memory_order_relaxed);
}

void pp_latch_wait(pp_latch *latch, uint64_t spin_nanoseconds) {
    pp_spin spin = {.budget = spin_nanoseconds};
    if (spin.budget > longest_spin_nanoseconds)
        spin.budget = longest_spin_nanoseconds;

    uint32_t word;
    while ((word = atomic_load_explicit(&latch->word, memory_order_acquire)) & ~SLEEPER) {
        if (!pp_spin_turn(&spin) && replace(latch, word, word | SLEEPER))
            syscall(SYS_futex, &latch->word, FUTEX_WAIT_PRIVATE, word | SLEEPER, NULL, NULL, 0);
    }
    /* Spares later finishers the system call. */
    if (word == SLEEPER)
        replace(latch, SLEEPER, 0);
}
