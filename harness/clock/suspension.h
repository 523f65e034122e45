/* A batch system may suspend a run for hours, by a signal or by freezing its cgroup, and no clock
 * stops meanwhile. So whoever keeps a time limit wakes at short intervals, and adds to the limit
 * whatever it overslept. */
#ifndef POOLPROOF_CLOCK_SUSPENSION_H
#define POOLPROOF_CLOCK_SUSPENSION_H

#include <stdint.h>

/* The longest that a keeper of a limit may sleep, in nanoseconds. */
#define PP_LONGEST_NAP UINT64_C(100000000)

/* `*awake` is when the caller last looked at the clock, and becomes `now`. Returns the nanoseconds
 * between the two that a nap does not account for. */
static inline uint64_t pp_overslept(uint64_t *awake, uint64_t now) {
    uint64_t gap = now - *awake;
    *awake = now;
    return gap > PP_LONGEST_NAP ? gap - PP_LONGEST_NAP : 0;
}

#endif
