/* Notices a thread that keeps its turn because it waits in some way that is not interposed. The
 * parked threads are the watchdog. They take the turn from it and leave it running loose until its
 * next step, so the run can finish, though it no longer proves anything. */
#ifndef POOLPROOF_PROBE_SCHEDULER_WATCHDOG_H
#define POOLPROOF_PROBE_SCHEDULER_WATCHDOG_H

#include "probe/scheduler/run_state.h"

/* What one parked thread has seen. It starts as zeros. */
typedef struct pp_watch {
    const pp_thread *suspect;
    uint64_t steps;
    uint64_t first_used, last_used; /* its processor time */
    uint64_t idle_since, awake; /* the first moves on by any time for which the run is suspended */
} pp_watch;

/* How long to stay parked between looks, in nanoseconds. */
uint64_t pp_watchdog_period(void);

/* Returns null, or the thread that it has set loose, whose turn the caller must hand on. */
pp_thread *pp_watchdog_look(pp_watch *watch);

/* Whether anything could happen if the thread gave up its turn. */
bool pp_watchdog_others_could_run(const pp_thread *suspect);

/* Nothing can run. Returns true after a real wait, if a loose thread may yet come back. */
bool pp_watchdog_await_loose(void);

#endif
