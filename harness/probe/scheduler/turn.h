/* The scheduler's core. Threads are real, but only the one whose turn it is runs, and all of the
 * scheduler's state belongs to that one; so nothing here needs a lock. A thread announces each step
 * before it takes it, and that is where the turn may pass to another. */
#ifndef POOLPROOF_PROBE_SCHEDULER_TURN_H
#define POOLPROOF_PROBE_SCHEDULER_TURN_H

#include "probe/scheduler/lifecycle.h"
#include "probe/scheduler/plan.h"
#include "probe/scheduler/spin.h"
#include "probe/stack.h"

#include <stdatomic.h>
#include <sys/types.h>

#define PP_NEVER UINT64_MAX

enum {
    PP_MOST_THREADS = 4096 /* at one time */
};

typedef enum pp_step_kind {
    PP_STEP_CALL,   /* synchronisation: always worth a switch */
    PP_STEP_SLEEP,  /* the same, as it goes to wait on a condition variable or a futex */
    PP_STEP_MINOR,  /* seldom worth one, as just before an unlock */
    PP_STEP_ACCESS, /* to memory: worth one where the site is known to race */
    PP_STEP_ATOMIC, /* the same, by an atomic operation */
    PP_STEP_POLL,   /* a yield, a clock read or a short sleep */
    PP_STEP_SPAWN,  /* just after starting a thread */
    PP_STEP_EXIT,   /* of the process */
} pp_step_kind;

typedef struct pp_step {
    pp_step_kind kind;
    const char *what; /* follows "before it", as in "locks a mutex" */
    const void *object;
    uintptr_t caller;
    bool writes;
} pp_step;

/* Waits that end when another thread says so. */
typedef enum pp_queue {
    PP_QUEUE_NONE,
    PP_QUEUE_CONDITION,
    PP_QUEUE_FUTEX,
    PP_QUEUE_BARRIER,
} pp_queue;

/* What must hold before a step can be taken. */
typedef struct pp_wait {
    const char *what;                       /* follows "waits for" */
    bool (*ready)(const pp_thread *waiter); /* null in a queue, and for a sleep */
    uint64_t deadline;                      /* in virtual time, or PP_NEVER */
    pp_queue queue;
    uint32_t mask;         /* of a futex wait */
    const pp_thread *peer; /* the thread that it joins */
    bool sleeps;
    bool cancellable;
    bool posted; /* a signal handler may end it */
} pp_wait;

/* Where a thread is, as the watchdog needs to know. */
typedef enum pp_place {
    PP_PLACE_INSIDE,  /* in the scheduler: taking a step, or parked */
    PP_PLACE_OUTSIDE, /* in its own code, in its turn */
    PP_PLACE_HELD,    /* the same, while the watchdog borrows the turn */
    PP_PLACE_LOOSE,   /* in its own code, having lost the turn */
} pp_place;

typedef enum pp_summons {
    PP_SUMMONS_NONE,
    PP_SUMMONS_RUN,
    PP_SUMMONS_DESCRIBE, /* add your wait to the finding, and stay parked */
} pp_summons;

struct pp_thread {
    _Atomic uint32_t place;   /* a pp_place */
    _Atomic uint32_t summons; /* a pp_summons, and the futex on which it parks */
    _Atomic pid_t id;
    uint32_t number; /* in order of creation, from 0 */
    pp_step step;    /* the one that it is about to take */
    uint32_t site;   /* of that step, where it has been worked out */
    pp_wait wait;
    bool waiting, woken, may_wake;
    uint64_t ticket; /* its place in a queue */
    bool parked, loose, ended, joined, cancelled;
    bool pinned; /* by the scheduler, which hides that from it */

    uint64_t steps, decisions;
    uint64_t born; /* at this step of the run */
    uint32_t script_cursor;
    const void *newest_lock;
    pp_spin spin;
    struct {
        uint64_t priority, path;
        uint32_t ordinal;
        bool resting, in_focus;
    } strategy;

    pthread_t handle;
    uintptr_t stack_top;
    pthread_mutex_t life; /* robust, so the kernel says when the thread is really gone */
    unsigned destructor_rounds;
    pp_thread *older;
};

typedef struct pp_run {
    pp_schedule *schedule;
    _Atomic uint64_t steps;
    _Atomic(pp_thread *) current;
    pp_thread *dying; /* has given up its last turn, and may not be gone yet */
    uint32_t live_count;
    pp_thread *live[PP_MOST_THREADS]; /* oldest first */
} pp_run;

#pragma GCC visibility push(hidden)

extern pp_run pp_the_run;
extern _Thread_local pp_thread *pp_self;

/* Points at true during a controlled run. It is false again in a forked child. */
extern const volatile bool *pp_controlled;

pp_thread *pp_turn_enter_controlled(void);

/* Begins an interposed call. Returns the calling thread, which has the turn and must call
 * pp_turn_leave; or null if the call must go straight to the C library. */
static inline pp_thread *pp_turn_enter(void) {
    return *pp_controlled ? pp_turn_enter_controlled() : NULL;
}

static inline void pp_turn_leave(pp_thread *self) {
    atomic_store_explicit(&self->place, PP_PLACE_OUTSIDE, memory_order_release);
}

/* Lets other threads run before the step. */
void pp_turn_step(pp_thread *self, pp_step step);

/* The same for a step that finds `value` in its object, by which a loop that gets nowhere is
 * recognised. */
void pp_turn_step_reading(pp_thread *self, pp_step step, uint64_t value);

/* A second step for the call that has just taken effect, before the code that follows it. */
void pp_turn_step_after(pp_thread *self, pp_step_kind kind, const char *what);

/* Enters, takes a step and leaves, for a call that needs no more of the scheduler than that. */
void pp_turn_call(pp_step step);

/* The same for a step that may have to wait. Returns whether the wait was satisfied, rather than
 * timed out, cancelled or cut short for no reason. */
bool pp_turn_wait(pp_thread *self, pp_step step, pp_wait wait);

/* If the thread has been cancelled, and allows it, ends it. It must be outside the scheduler. */
static inline void pp_turn_test_cancel(pp_thread *self) {
    self->cancelled = false; /* the C library remembers it, if it is disabled for now */
    pthread_testcancel();
}

bool pp_turn_is_ready(const pp_thread *thread);

/* Returns the thread to run after `self`, which need not be live, moving time on if it has to. Ends
 * the process if there will never be one. */
pp_thread *pp_turn_find_next(pp_thread *self, bool gives_way);

void pp_turn_summon(pp_thread *thread, pp_summons summons);

/* Returns when it is this thread's turn. */
void pp_turn_park(pp_thread *self);

/* Records, once for the run, that the schedule does not account for everything. Any thread. */
void pp_turn_note_unseen(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the run as inconclusive, for the reason noted. */
_Noreturn void pp_turn_give_up(void);

#pragma GCC visibility pop

#endif
