/* Recognises a thread that is getting nowhere. A step is stale if the thread has taken it before,
 * on the same object and with the same value, since it last saw anything change. Only equality of
 * addresses matters, so the verdicts are the same under any ASLR. */
#ifndef POOLPROOF_PROBE_SCHEDULER_SPIN_H
#define POOLPROOF_PROBE_SCHEDULER_SPIN_H

#include <stdbool.h>
#include <stdint.h>

enum {
    PP_SPIN_WATCHED = 8
};

typedef struct pp_spin {
    struct pp_spin_memory *memory;
    uint64_t stale;                       /* steps in a row */
    const void *watched[PP_SPIN_WATCHED]; /* the objects of the last of them */
    /* Plain accesses since its last step, which were no steps themselves: how many, how many may
     * be, and digests that stand in for them in the next step. */
    uint32_t glided, most_glided;
    uint64_t glided_objects, glided_values;
    bool watches_clock;
    /* Virtual time's account of this thread. */
    uint64_t quiet_epoch, quiet_steps, hurried, clock_reads, clock_step;
    uint64_t clock_use; /* steps after `clock_step` for which it watches the clock */
    uint64_t polls[2];  /* the second counts plain reads, and the first the rest */
} pp_spin;

void pp_spin_open(pp_spin *spin);
void pp_spin_close(pp_spin *spin);

/* Returns whether the step is stale. */
bool pp_spin_observe(pp_spin *spin, uintptr_t caller, const void *object, uint64_t value);

/* Starts afresh, because the thread has slept or got somewhere. */
void pp_spin_forget(pp_spin *spin);

bool pp_spin_watches(const pp_spin *spin, const void *object);

#endif
