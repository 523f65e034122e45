/* Turns the ways in which a process can die into findings, with every thread's stack. */
#ifndef POOLPROOF_PROBE_CRASH_H
#define POOLPROOF_PROBE_CRASH_H

#include "probe/finding.h"

/* Gives the calling thread a stack on which its own stack's overflow can be reported. */
void pp_crash_prepare_thread(void);

#endif
