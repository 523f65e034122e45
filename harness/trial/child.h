/* Runs a function in a forked process and watches it. Whichever way the process ends, the caller is
 * left with a finding or with the knowledge that the function returned. */
#ifndef POOLPROOF_TRIAL_CHILD_H
#define POOLPROOF_TRIAL_CHILD_H

#include "probe/finding.h"

#include <stddef.h>

enum {
    PP_CHILD_GRACE = 3 /* seconds in which a child that is out of time may give its stacks */
};

/* What a child shares with its watcher. */
typedef struct pp_child {
    /* By pp_kernel_now. The child may move it forward. */
    _Atomic uint64_t deadline;
    _Atomic uint32_t returned;
    _Atomic uint32_t fault_fired;
    pp_finding finding;
} pp_child;

/* Returns zeroed memory that forked processes share, for good. Aborts if there is none. */
void *pp_child_share(size_t size);

/* Runs `function` in a process that is attached to the finding in `child`, which must be shared
 * memory with its deadline set. Returns the finding's kind, which is NONE only if `function`
 * returned. The caller must have no other threads. */
pp_finding_kind pp_child_run(pp_child *child, void (*function)(void *context), void *context);

#endif
