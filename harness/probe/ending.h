/* A library may document that it ends the process when it is refused memory or a thread. Such an
 * end is then a pass, if it is deliberate and answers a refusal. Thread-safe. */
#ifndef POOLPROOF_PROBE_ENDING_H
#define POOLPROOF_PROBE_ENDING_H

#include "probe/fault.h"

#include <signal.h>

/* Adds to the faults that the backend may answer so: a bit for each pp_fault_kind. */
void pp_ending_allow(unsigned kinds);

/* Such an end sets `*passed` and adds 1 to `*count`, which may both lie in shared memory. */
void pp_ending_watch(_Atomic uint32_t *passed, _Atomic uint64_t *count);

/* The backend has been refused something on this thread. */
void pp_ending_note_refusal(pp_fault_kind kind);

/* A call on this thread has returned an error, which is the backend's answer to that. */
void pp_ending_note_error(void);

/* Each ends the process as a pass if this end of it is allowed, and otherwise returns. The second
 * is for the handler of a fatal signal that came at `instruction`. */
void pp_ending_consider_exit(int status);
void pp_ending_consider_signal(const siginfo_t *signal, const void *instruction);

#endif
