/* A thread that spins in code without instrumentation is not left to go round. It waits, as it
 * would for a lock, until the memory that its loop uses has changed. */
#ifndef POOLPROOF_PROBE_BINARY_SPIN_WAIT_H
#define POOLPROOF_PROBE_BINARY_SPIN_WAIT_H

#include "probe/binary/footprint.h"
#include "probe/scheduler/run_state.h"

/* How long a loop that counts must have run, in processor time, to be taken for endless. */
#define PP_ENDLESS_SPIN (200 * PP_MILLISECOND)

/* What else ends the wait. In each case, so do many steps of other threads. */
typedef enum pp_loop_kind {
    /* The loop may end by itself soon: it goes on as soon as nothing else can run. */
    PP_LOOP_PAUSING,
    /* It cannot. But it may hold a lock for part of each round, so it goes on if nothing else can
     * run and something has happened. */
    PP_LOOP_STILL,
    /* It counts, and has shown no sign of ending: the same, and after some time. */
    PP_LOOP_ENDLESS,
} pp_loop_kind;

/* A thread's latest loop. */
typedef struct pp_loop {
    pp_loop_kind kind;
    pp_footprint footprint;
    bool blind;         /* the footprint probably lacks what it waits for */
    uintptr_t caller;   /* a place in it */
    uint32_t fruitless; /* waits in a row that have ended with nothing changed */
    uint64_t visits;    /* waits in all */
    /* During a wait. */
    uint64_t due, progress;
    bool roused;
    /* The thread's own count of steps at its latest `pause`. */
    uint64_t paused_at;
    uint64_t shape;  /* of a round that pauses */
    uint32_t period; /* instructions in a round */
} pp_loop;

/* A trap costs as much as many steps. So in a loop that gets nowhere, one that yields or reads a
 * clock stands for several rounds. */
static inline int pp_steps_for_a_trap(void) {
    return pp_self && pp_self->spin.stale > 2 ? 32 : 1;
}

/* The thread's record, which is made at the first call. */
pp_loop *pp_loop_of(pp_thread *self);

/* Waits in that loop, and returns whether its memory has changed. */
bool pp_spin_wait(pp_thread *self, pp_loop_kind kind);

/* Whether another thread waits in a loop whose memory has changed. */
bool pp_spin_wait_is_over_for_another(const pp_thread *self);

#endif
