/* No worker misses work. It raises `sleepers` and then looks for work; a producer publishes work
 * and then reads `sleepers`. All four operations are sequentially consistent, so either the worker
 * sees the work or the producer sees the worker. Whoever lowers `sleepers` owes one wake-up: a
 * producer posts it, and a worker that has seen work keeps it. So each piece of work wakes a
 * sleeper of its own, and none is stranded behind a busy worker while another sleeps.
 *
 * No waiter misses the end. A latch's word also holds a flag, and a waiter sleeps only if the
 * kernel still finds the flag and a count there. Whoever takes the count to zero, or clears the
 * flag before that, wakes them all. Each subtraction is a release, and every change to a shared
 * latch is a read-modify-write, so a waiter's acquiring load of zero synchronises with all the
 * subtractions. A finisher then only passes the address to the kernel; at worst a later futex there
 * wakes spuriously, as any futex may. A waiter sets the flag before its last call of `help`, so the
 * handshake with one that publishes work and then looks for the flag is the same as a worker's. */
#include "waiting.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SLEEPER 0x80000000U

enum {
    TURNS_IN_TICK = 16,
    PATIENCE_NANOSECONDS = 1000 /* to ask for work any sooner costs more than it saves */
};

/* Bounded by time, since a turn lasts far longer on some processors than on others. */
typedef struct spin {
    uint64_t turns, began, elapsed, next_notice;
} spin;

/* Pauses briefly and returns true, or returns false once the time for spinning is spent. */
static bool take_turn(pp_idlers *idlers, spin *own) {
    if (own->elapsed >= idlers->spin_nanoseconds) {
        atomic_fetch_add_explicit(&idlers->hunger, 1, memory_order_relaxed);
        return false;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb"); /* `yield` takes no time at all on most cores */
#endif
    if (++own->turns % TURNS_IN_TICK != 0)
        return true;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    uint64_t now = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
    if (own->turns == TURNS_IN_TICK)
        own->began = now;
    own->elapsed = now - own->began;
    /* First ask for work. After that, ever more seldom, offer the processor to a thread that may
     * be the one that we wait for. */
    if (own->elapsed >= PATIENCE_NANOSECONDS + own->next_notice) {
        if (own->next_notice == 0)
            atomic_fetch_add_explicit(&idlers->hunger, 1, memory_order_relaxed);
        else
            sched_yield();
        own->next_notice = 2 * own->elapsed;
    }
    return true;
}

static bool choose_sleeper(pp_idlers *idlers) {
    unsigned sleepers = atomic_load(&idlers->sleepers);
    while (sleepers > 0 &&
           !atomic_compare_exchange_weak_explicit(&idlers->sleepers, &sleepers, sleepers - 1,
                                                  memory_order_relaxed, memory_order_relaxed))
        continue;
    return sleepers > 0;
}

void pp_idlers_wait(pp_idlers *idlers, bool (*work)(void *), bool (*is_needed)(void *),
                    void *context) {
    spin own = {0};
    do {
        if (work(context))
            return;
    } while (take_turn(idlers, &own));

    /* Announce before the last look: a producer either sees us or we see its work. */
    atomic_fetch_add(&idlers->sleepers, 1);
    if (is_needed(context) && choose_sleeper(idlers))
        sched_yield(); /* its producer may need a processor to finish publishing it */
    else
        while (sem_wait(&idlers->wake_ups) != 0)
            continue;
}

void pp_idlers_wake(pp_idlers *idlers, unsigned count) {
    for (; count > 0 && choose_sleeper(idlers); count--)
        sem_post(&idlers->wake_ups);
}

static void futex(pp_latch *latch, int operation, uint32_t value) {
    syscall(SYS_futex, latch, operation, value, NULL, NULL, 0);
}

void pp_latch_finish(pp_latch *latch, uint32_t count) {
    if (atomic_fetch_sub_explicit(latch, count, memory_order_release) == (SLEEPER | count))
        futex(latch, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void pp_latch_wait(pp_latch *latch, pp_idlers *idlers, bool (*help)(void *), void *context) {
    spin own = {0};
    uint32_t word;
    while ((word = atomic_load_explicit(latch, memory_order_acquire)) & ~SLEEPER) {
        bool spins = take_turn(idlers, &own);
        if (!spins && !atomic_compare_exchange_strong(latch, &word, word | SLEEPER))
            continue;
        if ((!spins || own.turns % TURNS_IN_TICK == 0) && help(context))
            own = (spin){0};
        else if (!spins)
            futex(latch, FUTEX_WAIT_PRIVATE, word | SLEEPER);
    }
    if (word == SLEEPER) /* spares later finishers the system call */
        atomic_compare_exchange_strong_explicit(latch, &word, 0, memory_order_relaxed,
                                                memory_order_relaxed);
}

void pp_latch_rouse(pp_latch *latch) {
    if (!(atomic_load(latch) & SLEEPER))
        return;
    atomic_fetch_and_explicit(latch, ~SLEEPER, memory_order_relaxed);
    futex(latch, FUTEX_WAKE_PRIVATE, INT_MAX);
}
