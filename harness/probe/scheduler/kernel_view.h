/* What the kernel knows of this process, and the scheduler does not. */
#ifndef POOLPROOF_PROBE_SCHEDULER_KERNEL_VIEW_H
#define POOLPROOF_PROBE_SCHEDULER_KERNEL_VIEW_H

#include "probe/scheduler/run_state.h"

/* The clock of a thread's processor time. */
clockid_t pp_clock_of(pid_t thread);

/* Processor time in nanoseconds: a thread's, and that of all. */
uint64_t pp_time_used_by(pid_t thread);
uint64_t pp_time_used(void);

/* Whether a thread sleeps in the kernel; and if so in which system call, or -1. */
bool pp_sleeps_in_kernel(pid_t thread, long *call);

bool pp_has_unknown_threads(void);
bool pp_has_child(void);
bool pp_has_signal_handler(void);

#endif
