/* Runs a function in a forked process and watches it. Whichever way the process ends, the caller is
 * left with a finding or with the knowledge that the function returned. */
#ifndef POOLPROOF_TRIAL_CHILD_H
#define POOLPROOF_TRIAL_CHILD_H

#include "probe/finding.h"

#include <stddef.h>

/* Returns zeroed memory that forked processes share, for good. Aborts if there is none. */
void *pp_child_share(size_t size);

/* Clears `finding`, which must be shared memory, and runs `function` in a child that is attached to
 * it. After `timeout` seconds the child is asked for its stacks, and killed if it gives none.
 * Returns the finding's kind: NONE if the child ended with status 0, as it does when `function`
 * returns. The caller must have no other threads. */
pp_finding_kind pp_child_run(void (*function)(void *context), void *context, pp_finding *finding,
                             double timeout);

/* The longest that pp_child_run takes beyond its timeout, in seconds. */
enum {
    PP_CHILD_GRACE = 3
};

#endif
