/* A limit on the time for which a process really runs. The process sets it, in memory that it
 * shares with its watcher, and the watcher counts. Two kinds of time are left out: while the run is
 * suspended, and while nobody reads its output, as when the supervisor alone is stopped. */
#ifndef POOLPROOF_CLOCK_TIME_LIMIT_H
#define POOLPROOF_CLOCK_TIME_LIMIT_H

#include "clock/suspension.h"

#include <poll.h>
#include <stdatomic.h>

typedef struct pp_time_limit {
    _Atomic uint64_t nanoseconds;
    _Atomic uint64_t renewals;
} pp_time_limit;

/* The watcher's own. It starts as zeros, with `awake` set to the time. */
typedef struct pp_stopwatch {
    uint64_t awake, renewals;
    uint64_t used;  /* since the limit was last renewed */
    uint64_t total; /* since the start */
} pp_stopwatch;

/* Allows `seconds` from now. */
static inline void pp_time_limit_renew(pp_time_limit *limit, double seconds) {
    limit->nanoseconds = (uint64_t)(seconds * 1e9);
    limit->renewals++;
}

/* Returns the nanoseconds for which the watcher may nap, or 0 once the time is up. `output` is
 * a descriptor of the pipe that the process prints to, or -1. */
static inline uint64_t pp_time_limit_nap(const pp_time_limit *limit, pp_stopwatch *watch,
                                         uint64_t now, int output) {
    const int drain_milliseconds = PP_LONGEST_NAP / 2000000;
    uint64_t ran = now - watch->awake;
    ran -= pp_overslept(&watch->awake, now);
    if (ran == PP_LONGEST_NAP && output >= 0 &&
        poll(&(struct pollfd){output, POLLOUT, 0}, 1, drain_milliseconds) == 0)
        ran = 0;
    uint64_t renewals = limit->renewals, allowed = limit->nanoseconds;
    watch->total += ran;
    watch->used = renewals == watch->renewals ? watch->used + ran : 0;
    watch->renewals = renewals;
    uint64_t left = allowed > watch->used ? allowed - watch->used : 0;
    return left < PP_LONGEST_NAP ? left : PP_LONGEST_NAP;
}

#endif
