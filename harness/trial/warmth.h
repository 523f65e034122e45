/* Some libraries do much in their first use, which every trial would repeat. A *warm* trial starts
 * where one run of the body, the warm-up, left off. Under the scheduler the warm-up takes the
 * default schedule, so a replay comes to the same state. */
#ifndef POOLPROOF_TRIAL_WARMTH_H
#define POOLPROOF_TRIAL_WARMTH_H

#include "trial/trial.h"

/* Begins the part of a token that follows the fault point, if its trial was warm. */
#define PP_WARM "w-"

/* Warms up for trials like this one, with or without the scheduler, and returns whether those save
 * enough to be worth it. The trial must have a child. */
bool pp_warmth_pays(const pp_trial *trial, bool scheduled);

/* The processor time that a cold trial takes under the scheduler, once that has paid. */
double pp_warmth_cold_seconds(void);

/* Runs `function` on `trial` in its child, as pp_child_run or pp_child_run_and_keep does. A warm
 * trial has the warm-up done first if need be, and is cold after all if that goes wrong. */
pp_finding_kind pp_warmth_run(const pp_trial *trial, void (*function)(void *trial), bool keeps);

/* Does the warm-up for a trial that is to run in this process. */
void pp_warmth_gain_here(const pp_trial *trial);

/* The memory that a warm trial's schedule must lie in. */
pp_schedule *pp_warmth_schedule(void);

/* Whether this process's run of the body is a warm-up, or a test of one. */
bool pp_warmth_is_rehearsing(void);

/* Processor time of the processes that are kept for warm trials. */
double pp_warmth_seconds(void);

/* Ends them. */
void pp_warmth_end(void);

#endif
