/* What the rest of the harness tells the scheduler. It controls every thread of the process through
 * the pthread, sleep and clock calls that it interposes, so most code needs nothing from here.
 * Outside a controlled run these do nothing. */
#ifndef POOLPROOF_PROBE_SCHEDULE_H
#define POOLPROOF_PROBE_SCHEDULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)

/* One trial's instructions and results, in memory shared with whoever planned it. */
typedef struct pp_schedule pp_schedule;

/* Puts the calling thread, and all that it starts, under the scheduler until the process ends. From
 * here on clocks are virtual. Sanitizer builds have no scheduler, and must not call this. */
void pp_schedule_start(pp_schedule *schedule);

/* Does the slow part of that once, for the processes that will be forked from this one. */
void pp_schedule_prepare(void);

/* Takes the calling thread, which must be the only one, out of the scheduler. This process, or one
 * that is forked from it, can then start another schedule. Its threads' numbers go on counting. */
void pp_schedule_suspend(void);

/* Whether this process is running under the scheduler. */
bool pp_schedule_active(void);

/* Lets other threads run before an access to `object`, for code that is not instrumented. `what` is
 * a static string for the trace. */
void pp_schedule_point(const void *object, bool writes, const char *what);

/* The memory model cannot see the harness's own atomics, so these say what they order. What came
 * before a release happens before what follows each later acquire of the same object. A witness is
 * for something that only observes: threads that pass it miss no store that those before them have
 * seen, but their races still count. A point is one too. None of the three switches threads. */
void pp_schedule_release(const void *object);
void pp_schedule_acquire(const void *object);
void pp_schedule_witness(const void *object);

/* Work that instrumented code is running has written a result; and whoever waited for that work
 * reads such results, which is a data race unless the library has ordered the two. */
void pp_schedule_write_result(const void *result, size_t size);
void pp_schedule_read_results(const void *results, size_t size);

/* Returns a number below `choices` that is part of the schedule, and so replays. 0 outside one. */
uint32_t pp_schedule_choose(uint32_t choices);

/* What a thread has done. Its steps are the calls that the scheduler controls, and in instrumented
 * code its accesses to memory too. */
typedef struct pp_work {
    uint64_t steps, locks;
} pp_work;

/* Gives the calling thread's so far. Returns false outside a schedule, and in one that has run so
 * long that steps go uncounted. */
bool pp_schedule_work(pp_work *work);

/* Comes before each run of a body in one process, so that each makes the same choices. */
void pp_schedule_rewind(void);

/* Lets the other threads run until they have ended, or wait for something that takes long. */
void pp_schedule_settle(void);

/* The rest is for the probe itself. */

/* Tells the checker, in a program that it runs. A library may start a thread as it loads, so the
 * first call may have to become the fork server, and returns in each trial. */
void pp_program_starts_thread(void);

/* Comes before a finding is attached. A checked program that attaches one of its own is ended, for
 * the checker to run it without the probe. */
void pp_program_attaches(const void *finding);

/* The number by which traces know the thread with this kernel id, or -1. Async-signal-safe. */
int pp_schedule_thread_number(long id);

/* This process is about to send a signal, which therefore does not come from outside. */
void pp_schedule_note_signal(int number);

/* A tracked heap block is about to be freed by `caller`, which may race with other threads' use of
 * it; memory has been handed out anew. Neither switches threads. */
void pp_schedule_note_free(const void *block, size_t size, uintptr_t caller);
void pp_schedule_note_fresh(const void *memory, size_t size);

#pragma GCC visibility pop

#endif
