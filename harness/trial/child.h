/* Runs a function in a forked process and watches it. Whichever way the process ends, the caller is
 * left with a finding or with the knowledge that the function returned. */
#ifndef POOLPROOF_TRIAL_CHILD_H
#define POOLPROOF_TRIAL_CHILD_H

#include "clock/time_limit.h"
#include "probe/finding.h"

#include <stddef.h>
#include <sys/types.h>

enum {
    PP_CHILD_GRACE = 3 /* seconds in which a child that is out of time may give its stacks */
};

/* What a child shares with its watcher. */
typedef struct pp_child {
    pp_time_limit limit; /* the child may renew it */
    bool ends_stalls;    /* a deadlock is not left to time out */
    double seconds;      /* for which its latest function ran */
    _Atomic uint32_t returned;
    _Atomic uint32_t fault_fired;
    _Atomic uint32_t marking; /* it is copying its memory, one way or the other */
    _Atomic uint32_t resting; /* it has been kept, and waits on this futex to run again */
    pid_t process;            /* of one that rests */
    pp_finding finding;
} pp_child;

/* Returns zeroed memory that forked processes share, for good. Aborts if there is none. */
void *pp_child_share(size_t size);

/* Runs `function` in a process that is attached to the finding in `child`, which must be shared
 * memory with its limit set. Returns the finding's kind, which is NONE only if `function`
 * returned. The caller must have no other threads. */
pp_finding_kind pp_child_run(pp_child *child, void (*function)(void *context), void *context);

/* The same, but if the function returns its process is restarted (see trial/restart.h) and kept
 * where that is possible. While `child->resting`, the next call runs the function there again, and
 * `context` must hold what it held before. */
pp_finding_kind pp_child_run_and_keep(pp_child *child, void (*function)(void *context),
                                      void *context);

/* The same, but the process is kept as the function left it. */
pp_finding_kind pp_child_run_and_stay(pp_child *child, void (*function)(void *context),
                                      void *context);

/* From now on, children are forked without the libraries being told. */
void pp_child_skip_fork_handlers(void);

/* Ends the process that was kept, if there is one. */
void pp_child_dismiss(pp_child *child);

#endif
