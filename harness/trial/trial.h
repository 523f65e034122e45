/* A trial is one run of a case's body, with its leak check, at one fault point and under one
 * schedule, either of which may be absent. */
#ifndef POOLPROOF_TRIAL_TRIAL_H
#define POOLPROOF_TRIAL_TRIAL_H

#include "explore/explore.h"
#include "probe/fault.h"
#include "trial/case.h"
#include "trial/child.h"

typedef struct pp_fault_point {
    pp_fault_kind kind;
    uint64_t number; /* from 1; 0 for no fault */
    bool persistent;
} pp_fault_point;

typedef struct pp_trial {
    const pp_case_plan *plan;
    pp_outcome *outcome;
    pp_child *child; /* where a forked trial reports; null to run in this process */
    pp_fault_point fault;
    pp_schedule *schedule;        /* null for free-running threads */
    pp_schedule *schedule_memory; /* as an exploration's `memory` */
    uint64_t jitter;              /* if not 0, seeds the delays that shake free-running threads */
    bool soak;
    bool warm;      /* see trial/warmth.h */
    double timeout; /* seconds, for each run of the body */
} pp_trial;

/* With a child, returns the kind of its finding. Without, returns only if nothing was found, and
 * leaves this process fit only to end. */
pp_finding_kind pp_trial_run(const pp_trial *trial);

/* Runs only the body, in this process, and leaves it ready for a trial. */
void pp_trial_rehearse(const pp_trial *trial);

/* An exploration whose schedules each run `trial`, which must outlive it. */
pp_exploration pp_trial_exploration(pp_trial *trial);

enum {
#ifdef PP_SANITIZED
    PP_SERIES_CREDIT = 0 /* a sanitizer's memory is too large to be put back */
#else
    PP_SERIES_CREDIT = 3
#endif
};

/* Trials that may share a process. The trial must have a child, and its schedules must all lie in
 * the same memory. Whoever is done with them, or changes private memory that they read, dismisses
 * the child. */
typedef struct pp_trial_series {
    pp_trial trial;
    int credit; /* a mark is dear, so marking stops once few processes prove fit to restart */
} pp_trial_series;

/* As pp_trial_run, for the series' trial as it now is. */
pp_finding_kind pp_trial_run_in_series(pp_trial_series *series);

/* Has the exploration run its schedules in `series`. */
void pp_trial_share_process(pp_exploration *exploration, pp_trial_series *series);

/* pp_explore for such an exploration of a trial that has a child. Schedules that pass share a
 * process where they can. Once one has failed, the rest each get a new one, which shows whether the
 * failure recurs. */
pp_exploration_summary pp_trial_explore(pp_exploration exploration);

#endif
