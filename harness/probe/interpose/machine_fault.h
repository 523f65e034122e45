/* Tells what the machine did to a process from what the code under test did. A case that the
 * machine has spoilt is PP_FINDING_NOT_RUN: it breaks no clause, and the run is incomplete. */
#ifndef POOLPROOF_PROBE_INTERPOSE_MACHINE_FAULT_H
#define POOLPROOF_PROBE_INTERPOSE_MACHINE_FAULT_H

#include "probe/ledger.h"

#include <signal.h>
#include <sys/wait.h>

/* These come from an operator, a batch system, a resource limit or the out-of-memory killer. The
 * probe reports it as a crash if a backend sends one to its own process. */
static inline bool pp_is_outside_signal(int number) {
    return number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP ||
           number == SIGQUIT || number == SIGXCPU || number == SIGXFSZ;
}

static inline bool pp_killed_from_outside(int wait_status) {
    return WIFSIGNALED(wait_status) && pp_is_outside_signal(WTERMSIG(wait_status));
}

/* The kernel has refused one more of `resource`, or `bytes` more of it. Unless the backend has used
 * up a reasonable limit itself, whatever goes wrong from now on is the machine's. */
void pp_machine_refused(pp_resource resource, size_t bytes);

#endif
