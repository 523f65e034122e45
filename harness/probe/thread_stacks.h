/* Gathers the stack of every thread from inside the process: each is sent PP_SIGNAL_TIMEOUT,
 * unwinds itself and stops. This needs no ptrace, which containers often forbid. Async-signal-safe.
 */
#ifndef POOLPROOF_PROBE_THREAD_STACKS_H
#define POOLPROOF_PROBE_THREAD_STACKS_H

#include "probe/stack.h"

/* Adds a note to the current finding for each thread, beginning with the caller, whose stack is
 * `own`. `process` begins each note, and `role` ends the caller's. The process must end next. */
void pp_thread_stacks_note(const char *process, const pp_stack *own, const char *role);

/* For the signal's handler. Returns only if this thread has not been asked for its stack. */
void pp_thread_stacks_answer(void);

#endif
