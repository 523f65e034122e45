/* Virtual time, in nanoseconds since the run began. */
#ifndef POOLPROOF_PROBE_SCHEDULER_VIRTUAL_TIME_H
#define POOLPROOF_PROBE_SCHEDULER_VIRTUAL_TIME_H

#include "probe/scheduler/run_state.h"

void pp_time_begin(void);

/* Whether `clock` is a virtual one. Those that count processor time are not. */
bool pp_time_covers(clockid_t clock);

struct timespec pp_time_shown(clockid_t clock);

/* The thread's step is to read a clock, which takes time. */
void pp_time_note_reading(pp_thread *self);

/* Something that keeps real time, such as a timer, may affect the run after `span`. */
void pp_time_note_alarm(uint64_t span);

bool pp_time_is_valid(const struct timespec *time);

/* The virtual time at which `clock` shows `time`, or after `span`. PP_NEVER for null. */
uint64_t pp_time_at(clockid_t clock, const struct timespec *time);
uint64_t pp_time_after(const struct timespec *span);

/* Whether a sleep until `deadline` is short enough to end while others could still run. */
bool pp_time_sleeps_early(uint64_t deadline);

/* A step has been announced, after `glided` accesses that were none; a wait has timed out. */
void pp_time_pass(pp_thread *self, bool stale, uint32_t glided);
void pp_time_note_expiry(void);

/* The nearest deadline that is still to come, or PP_NEVER. */
uint64_t pp_time_next_deadline(void);

/* Whether something that runs in real time might yet end a wait or a spin. */
bool pp_time_has_outside_help(void);

/* Nothing can run, so goes on to that deadline. Returns false if there is none. */
bool pp_time_skip(pp_thread *self);

/* Makes what follows independent of how much has been run so far. */
void pp_time_rewind(void);

#endif
