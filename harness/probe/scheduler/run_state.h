/* The state of a controlled run. Threads are real, but only the one whose turn it is runs, and all
 * of this belongs to that one; so nothing in the scheduler needs a lock. */
#ifndef POOLPROOF_PROBE_SCHEDULER_RUN_STATE_H
#define POOLPROOF_PROBE_SCHEDULER_RUN_STATE_H

#include "probe/coverage.h"
#include "probe/memory/view.h"
#include "probe/module.h"
#include "probe/scheduler/shared_schedule.h"
#include "probe/scheduler/spin.h"
#include "probe/stack.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct pp_thread pp_thread;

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
    bool spins;  /* it stands for a loop in code that is not instrumented */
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
    uint32_t number;      /* in order of creation, from 0 */
    pp_step step;         /* the one that it is about to take */
    uint32_t site;        /* of that step, where it has been worked out */
    uint32_t missed_site; /* of the store that it may miss, if it is a load */
    pp_wait wait;
    bool waiting, woken, may_wake;
    uint64_t ticket; /* its place in a queue */
    bool parked, loose, ended, cancelled;
    bool pinned; /* by the scheduler, which hides that from it */

    uint64_t steps, decisions;
    pp_work work; /* but for the accesses since its last step */
    uint32_t script_cursor;
    pp_spin spin;
    struct pp_loop *loop; /* see binary/spin_wait.h; null until it has one */
    pp_view view;
    struct {
        uint64_t priority, path;
        uint32_t ordinal;
        bool resting, in_focus, ahead;
        pp_step taken;   /* its latest step, until what that read has been noted */
        pp_pair reading; /* the latest that was */
    } strategy;

    pthread_t handle;
    pp_range stack; /* with its thread-local storage; empty while no code is instrumented */
    uintptr_t stack_top;
    pthread_mutex_t life; /* robust, so the kernel says when the thread is really gone */
    unsigned destructor_rounds;
    pp_thread *older;
};

typedef struct pp_run {
    pp_schedule *schedule;
    _Atomic uint64_t steps;
    uint64_t now;  /* virtual time, in nanoseconds since the run began */
    int32_t coast; /* how many accesses and polls may pass before the next that is a step */
    _Atomic(pp_thread *) current;
    pp_thread *dying; /* has given up its last turn, and may not be gone yet */
    uint32_t live_count;
    pp_thread *live[PP_MOST_THREADS]; /* oldest first */
} pp_run;

extern pp_run pp_the_run __attribute__((visibility("hidden")));
extern _Thread_local pp_thread *pp_self;

/* Points at true during a controlled run. It is false again in a forked child. */
extern const volatile bool *pp_controlled __attribute__((visibility("hidden")));

static inline bool pp_thread_is_satisfied(const pp_thread *thread) {
    return thread->wait.ready ? thread->wait.ready(thread) : thread->woken;
}

static inline bool pp_thread_is_ready(const pp_thread *thread) {
    if (thread->loose)
        return thread->place == PP_PLACE_INSIDE;
    return !thread->waiting || pp_thread_is_satisfied(thread) || thread->may_wake ||
           thread->wait.deadline <= pp_the_run.now ||
           (thread->cancelled && thread->wait.cancellable);
}

void pp_thread_summon(pp_thread *thread, pp_summons summons);

/* Records, once for the run, that the schedule does not account for everything. Any thread. */
void pp_run_note_unseen(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the run as inconclusive, for the reason noted. */
_Noreturn void pp_run_give_up(void);

#endif
