/* Takes a process back to an earlier moment, so that it can stand in for a new fork. Its memory,
 * signal mask and handlers, affinity and floating-point modes go back. A process that has changed
 * anything else that the kernel holds for it is not restarted, so a restart causes no failure. */
#ifndef POOLPROOF_TRIAL_RESTART_H
#define POOLPROOF_TRIAL_RESTART_H

#include "trial/image.h"
#include "trial/kernel_state.h"

#include <fenv.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>

/* It must lie on the stack, which a restart leaves alone. */
typedef struct pp_restart_point {
    pp_image *image;
    pp_kernel_state_reader reader;
    pp_kernel_state kernel_state;
    long threads_folder, free_descriptor;
    uint64_t signal_mask;
    uint64_t handlers[NSIG][4]; /* each as the kernel's struct sigaction */
    cpu_set_t affinity;
    fenv_t floating_point;
} pp_restart_point;

/* The caller must be the only thread. */
void pp_restart_mark(pp_restart_point *point);

/* False if the process has gained a thread, a child or a descriptor since the mark, or if the mark
 * could not be made. */
bool pp_restart_is_possible(const pp_restart_point *point);

/* Returns false, leaving the process fit only to end, if it is not now as it was at the mark. */
bool pp_restart(const pp_restart_point *point);

#endif
