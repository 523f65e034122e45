/* Turns the ways in which a process can die into findings, with every thread's stack. */
#ifndef POOLPROOF_PROBE_CRASH_H
#define POOLPROOF_PROBE_CRASH_H

#include <stdbool.h>

/* Installs the handlers, if this process or its forebears have not, and makes this process the one
 * whose exit is a finding. */
void pp_crash_watch(void);

/* Gives the calling thread a stack on which its own stack's overflow can be reported. */
void pp_crash_prepare_thread(void);

/* Whether this thread has begun the process's finding. */
bool pp_finding_begun(void);

#endif
