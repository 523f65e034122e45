/* Busy-waiting that is bounded by time, since a count of turns lasts a hundred times longer on some
 * processors than on others. */
#ifndef POOLPROOF_THREAD_POOL_SPIN_H
#define POOLPROOF_THREAD_POOL_SPIN_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum {
    PP_SPIN_TURNS_PER_CLOCK_READ = 16
};

/* Set `budget` and leave the rest zero. Times are in nanoseconds. */
typedef struct pp_spin {
    uint64_t budget;
    uint64_t began;
    uint64_t elapsed;
    uint64_t turns;
} pp_spin;

static inline uint64_t pp_clock_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline void pp_spin_pause(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb"); /* `yield` takes no time at all on most cores */
#endif
}

/* Pauses briefly and returns true, or returns false once the budget is spent. The shortest waits
 * never read the clock. */
static inline bool pp_spin_turn(pp_spin *spin) {
    if (spin->elapsed >= spin->budget)
        return false;
    pp_spin_pause();
    if (++spin->turns % PP_SPIN_TURNS_PER_CLOCK_READ == 0) {
        uint64_t now = pp_clock_nanoseconds();
        if (spin->turns == PP_SPIN_TURNS_PER_CLOCK_READ)
            spin->began = now;
        spin->elapsed = now - spin->began;
    }
    return true;
}

#endif
