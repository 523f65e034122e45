/* Makes a thread give way when it spins in code that is not instrumented. */
#ifndef POOLPROOF_PROBE_BINARY_SPINS_H
#define POOLPROOF_PROBE_BINARY_SPINS_H

#include "probe/scheduler/run_state.h"

/* Prepares the code that has been loaded so far. Forked processes inherit that. */
void pp_spins_prepare(void);

/* The thread has the turn, has taken no step since it had used `since` of processor time, and is
 * held by the watchdog. It will be looked at. Returns whether that is going on just now. */
bool pp_spins_suspect(pp_thread *thread, uint64_t since);

/* Set while the running thread's spinning has been given some leeway. That must be ended before it
 * gives up the turn, and when it takes a step that gets somewhere. */
extern bool pp_spins_have_leeway __attribute__((visibility("hidden")));
void pp_spins_end_leeway(void);

/* Nothing can run. Lets the threads that wait in a spin loop go on if that could change something,
 * and returns whether there were any. The second only asks, of one. */
bool pp_spins_rouse(void);
bool pp_spins_can_rouse(const pp_thread *thread);

#endif
