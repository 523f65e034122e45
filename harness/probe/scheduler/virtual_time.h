/* Virtual time, in nanoseconds since the run began. */
#ifndef POOLPROOF_PROBE_SCHEDULER_VIRTUAL_TIME_H
#define POOLPROOF_PROBE_SCHEDULER_VIRTUAL_TIME_H

#include "probe/scheduler/turn.h"

#pragma GCC visibility push(hidden)

void pp_time_begin(void);
uint64_t pp_time_now(void);

/* Whether `clock` is a virtual one. Those that count processor time are not. */
bool pp_time_covers(clockid_t clock);

/* Takes a step, and returns what the clock then shows. */
struct timespec pp_time_read(pp_thread *self, clockid_t clock, uintptr_t caller);

bool pp_time_is_valid(const struct timespec *time);

/* The virtual time at which `clock` shows `time`, or after `span`. PP_NEVER for null. */
uint64_t pp_time_at(clockid_t clock, const struct timespec *time);
uint64_t pp_time_after(const struct timespec *span);

/* Returns at `deadline`, or sooner if the thread is cancelled. */
void pp_time_sleep(pp_thread *self, uint64_t deadline, uintptr_t caller);

/* For the scheduler's core: a step has been announced; a wait has timed out. */
void pp_time_pass(pp_thread *self, bool stale);
void pp_time_note_expiry(void);

/* The nearest deadline that is still to come, or PP_NEVER. */
uint64_t pp_time_next_deadline(void);

/* Nothing can run, so goes on to that deadline. Returns false if there is none. */
bool pp_time_skip(pp_thread *self);

/* Makes what follows independent of how much has been run so far. */
void pp_time_rewind(void);

#pragma GCC visibility pop

#endif
