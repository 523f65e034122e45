/* Takes a process back to an earlier moment, so that it can stand in for a new fork. Its memory,
 * signal mask, affinity and floating-point modes go back. Whatever else the kernel knows of it,
 * such as signal handlers and limits, does not: a failure after a restart proves nothing. */
#ifndef POOLPROOF_TRIAL_RESTART_H
#define POOLPROOF_TRIAL_RESTART_H

#include "trial/image.h"

#include <fenv.h>
#include <sched.h>
#include <stdint.h>

/* It must lie on the stack, which a restart leaves alone. */
typedef struct pp_restart_point {
    pp_image *image;
    long threads_folder, free_descriptor;
    uint64_t signal_mask;
    cpu_set_t affinity;
    fenv_t floating_point;
} pp_restart_point;

/* The caller must be the only thread. */
void pp_restart_mark(pp_restart_point *point);

/* Returns false, leaving the process fit only to end, if it has gained a thread, a child or a
 * descriptor since the mark, or if the mark could not be made. */
bool pp_restart(const pp_restart_point *point);

#endif
