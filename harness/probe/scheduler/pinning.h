/* One thread runs at a time, and handing over is about three times as quick on one core. So the
 * threads are pinned to the core on which the kernel placed the trial, which spreads parallel jobs
 * as it would any processes. Affinity queries go on giving the mask from before. */
#ifndef POOLPROOF_PROBE_SCHEDULER_PINNING_H
#define POOLPROOF_PROBE_SCHEDULER_PINNING_H

#include "probe/scheduler/run_state.h"

/* `self` is about to start `thread`. */
void pp_pinning_inherit(pp_thread *self, pp_thread *thread, const pthread_attr_t *attributes);

/* The calling thread, which is the only one, leaves the scheduler. */
void pp_pinning_end(pp_thread *self);

/* These name a thread by its handle if that is given, and otherwise by its id, 0 for the caller. */

/* Corrects the kernel's answer about a thread that is pinned. */
void pp_pinning_disguise(const pthread_t *handle, pid_t id, size_t size, cpu_set_t *set);

/* The thread has really been given a mask of its own, and so is pinned no more. */
void pp_pinning_lift(const pthread_t *handle, pid_t id);

#endif
