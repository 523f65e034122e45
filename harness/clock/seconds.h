/* Reads a clock into seconds. */
#ifndef POOLPROOF_CLOCK_SECONDS_H
#define POOLPROOF_CLOCK_SECONDS_H

#include <time.h>

/* Under a controlled schedule the time is virtual. Gives 0 for a clock that cannot be read. */
static inline double pp_clock_seconds(clockid_t clock) {
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

#endif
