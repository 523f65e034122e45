/* Runs one case to its end: the plain run, then each fault point, then the controlled schedules.
 * Each of those runs is a trial: the body, followed by the leak check, in a process of its own. */
#ifndef POOLPROOF_TRIAL_CASE_H
#define POOLPROOF_TRIAL_CASE_H

#include "probe/owner.h"
#include "trial/outcome.h"

#include <stdbool.h>

typedef enum pp_profile {
    PP_PROFILE_QUICK,
    PP_PROFILE_NIGHTLY,
} pp_profile;

struct pp_trial;

typedef struct pp_case_plan {
    /* Null, or called first in each trial's process: loads a backend that starts threads as it
     * loads, which a forked process would otherwise lack. */
    void (*load)(void *load_context);
    void *load_context;
    /* Called once in each trial's process, before the ledger's baseline and any fault: opens the
     * backend, or with `instrumented` its twin where there is one. Returns whether the backend
     * declares process-wide workers, which must plateau rather than end. */
    bool (*open)(void *context, bool instrumented);
    /* Runs the scenario and closes all that it opened. Returns only if nothing failed. The leak
     * check may call it again. */
    void (*body)(void *context);
    /* Null, or called before each run of the body: undoes what an earlier run did to the scenario's
     * own state, so that only the backend has grown older. */
    void (*refresh)(void *context);
    /* Called after a warm-up: has the next run of the body count as the first. Null if the case is
     * never to be warm. */
    void (*forget)(void *context);
    /* Null, or runs all of the case's trials itself, a replay's too. */
    void (*search)(void *context, struct pp_trial *trial);
    /* Null, or with `search` runs each trial, in some other process than a fork of this one. It
     * fills in the trial's child. */
    pp_finding_kind (*perform)(void *context, const struct pp_trial *trial);
    void *context;
    const char *leak_clauses[PP_OWNER_COUNT]; /* null: the scenario's first */

    uint64_t seed;
    pp_profile profile;
    double timeout;  /* seconds, for each trial */
    unsigned sweeps; /* a bit for each pp_fault_kind */
    bool no_sweep;   /* they are left out, so the case is at best skipped */
    bool explore;
    uint64_t schedules; /* in the quick profile; 0: the usual number */
    bool no_scheduler;  /* sweeps, and runs in place of schedules, are on free-running threads */
    bool no_memory_model;
    bool no_explore;    /* with `no_scheduler`: nothing runs in place of schedules */
    const char *replay; /* a finding's `replay`: run only that trial. Otherwise null */
    bool trap;          /* with `replay`: stay in this process, and raise SIGTRAP at the finding */

    pp_outcome *outcome; /* set by pp_case_run */
} pp_case_plan;

/* Runs the case in this process, which must have one thread, and ends the process.
 * A case with only a plain run does not fork. */
_Noreturn void pp_case_run(const pp_case_plan *plan, pp_outcome *outcome);

/* Without the scheduler, only many runs can meet a rare order. The trial's finding is left as it
 * was unless one of them has a finding. */
void pp_case_repeat_freely(struct pp_trial *trial, uint64_t runs, double seconds);

#endif
