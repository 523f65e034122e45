/* Turns the ways in which a process can die into findings, with every thread's stack. */
#ifndef POOLPROOF_PROBE_CRASH_H
#define POOLPROOF_PROBE_CRASH_H

#include <stdbool.h>

#include "probe/finding.h"

/* Gives the calling thread a stack on which its own stack's overflow can be reported. */
void pp_crash_prepare_thread(void);

/* Whether this is the process whose early end is a finding, and not one that it forked. */
bool pp_crash_is_watched(void);

#endif
