/* A clock that stands still while the run is suspended, in memory that a case shares with its
 * watcher. The watcher reads it after every nap, so a longer gap between any two readings means
 * that nothing could run. Whoever reads first afterwards takes the gap out, so it does not matter
 * which process is woken first. */
#ifndef POOLPROOF_CLOCK_RUNNING_TIME_H
#define POOLPROOF_CLOCK_RUNNING_TIME_H

#include "clock/seconds.h"
#include "clock/suspension.h"

#include <stdatomic.h>
#include <stdbool.h>

/* Starts as zeros. */
typedef struct pp_running_clock {
    /* Milliseconds: those taken out in the high half, and the last reading in the low half. */
    _Atomic uint64_t marks;
} pp_running_clock;

/* Returns seconds. Until the `watcher` has read it once, it is the monotonic clock. */
static inline double pp_running_seconds(pp_running_clock *clock, bool watcher) {
    const uint32_t longest_gap = 2 * PP_LONGEST_NAP / 1000000;
    /* Relaxed, so that reading the time orders nothing for ThreadSanitizer. */
    uint64_t marks = atomic_load_explicit(&clock->marks, memory_order_relaxed), updated;
    double now;
    do {
        now = pp_clock_seconds(CLOCK_MONOTONIC);
        if (!marks && !watcher)
            return now;
        uint32_t reading = (uint32_t)(uint64_t)(now * 1000), gap = reading - (uint32_t)marks;
        /* The two milliseconds that stay cover the rounding, so the clock never runs backwards. */
        uint64_t stopped = (marks >> 32) + (marks && gap > longest_gap ? gap - 2 : 0);
        updated = stopped << 32 | reading;
    } while (updated != marks &&
             !atomic_compare_exchange_weak_explicit(&clock->marks, &marks, updated,
                                                    memory_order_relaxed, memory_order_relaxed));
    return now - (double)(updated >> 32) / 1000;
}

#endif
