/* Fault sweeps: a trial with call 1 failing, then call 2, and so on until no call is left. */
#ifndef POOLPROOF_TRIAL_SWEEP_H
#define POOLPROOF_TRIAL_SWEEP_H

#include "trial/kept_findings.h"

/* Sweeps each kind that has its bit in `kinds`. `plain` is the trial without a fault, which passed
 * in `plain_seconds`. Returns whether any fault fired. */
bool pp_sweep_run(const pp_trial *plain, double plain_seconds, unsigned kinds, bool scheduled,
                  pp_kept_findings *findings);

#endif
