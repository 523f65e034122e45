/* Turns the ways in which a process can die into findings, with every thread's stack. */
#ifndef POOLPROOF_PROBE_CRASH_H
#define POOLPROOF_PROBE_CRASH_H

#include "probe/finding.h"
#include "probe/module.h"

/* Makes `finding` the place where this process reports, and turns fatal signals, exit() and
 * PP_SIGNAL_TIMEOUT into findings. */
void pp_finding_attach(pp_finding *finding);

/* Makes exit() and _exit() ordinary again, as they are in a process that this one forks. */
void pp_finding_allow_exit(void);

/* Gives the calling thread a stack on which its own stack's overflow can be reported. */
void pp_crash_prepare_thread(void);

/* Where all those lie. What they hold does not matter outside a handler. */
pp_range pp_crash_stacks(void);

/* Whether this is the process whose early end is a finding, and not one that it forked. */
bool pp_crash_is_watched(void);

/* Returns what `function` does, or false if it crashes. It is for touching memory that could
 * be gone, and must hold no lock. */
bool pp_crash_attempt(bool (*function)(void *context), void *context);

#endif
