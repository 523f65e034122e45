/* The fault `signal`: a call that is about to block returns as it would once a handler without
 * SA_RESTART had run. No signal is sent, so this works under the scheduler too. A call that would
 * not block is never interrupted, nor is one on a thread that keeps signals out. */
#ifndef POOLPROOF_PROBE_INTERPOSE_INTERRUPTION_H
#define POOLPROOF_PROBE_INTERPOSE_INTERRUPTION_H

#include "probe/fault.h"

#include <signal.h>
#include <time.h>

/* Cheap. Ask this before finding out whether a call would block. */
static inline bool pp_interruption_looms(void) {
    return pp_fault_concerns(PP_FAULT_SIGNAL);
}

/* Counts a call that would block, and says whether it is interrupted; if so, errno is EINTR. `mask`
 * is the one that the call waits with, or null for the thread's own. */
bool pp_interruption_strikes(const char *call, const sigset_t *mask);

/* The same for a wait that may end for no reason, whatever the mask. Leaves errno alone. */
bool pp_interruption_wakes(const char *call);

/* Whether there is time to block in: null is for ever, and an invalid time is none. */
bool pp_span_is_ahead(const struct timespec *span);
bool pp_deadline_is_ahead(clockid_t clock, const struct timespec *deadline);

/* Whether waiting for these poll events on `descriptor` would block. */
bool pp_descriptor_would_block(int descriptor, short events);

#endif
