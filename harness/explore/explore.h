/* Runs a body under many schedules, and explains the first that fails. This side plans schedules
 * and reads what became of them; the scheduler itself runs in each trial's process. */
#ifndef POOLPROOF_EXPLORE_EXPLORE_H
#define POOLPROOF_EXPLORE_EXPLORE_H

#include "probe/checks.h"
#include "probe/finding.h"
#include "probe/schedule.h"

enum {
    PP_SCHEDULE_TOKEN_SIZE = 4000, /* leaves room in a finding's `replay` for a fault */
    /* What a case gets unless it asks for a number: so many schedules, cut short after so many
     * seconds of processor time. */
    PP_SCHEDULES_QUICK = 400,
    PP_SCHEDULES_NIGHTLY = 4000,
    PP_SECONDS_QUICK = 2,
    PP_SECONDS_NIGHTLY = 20,
    /* Nearly every bug that schedules find at all is found within this many. */
    PP_SCHEDULES_LEAST = 100,
};

typedef struct pp_exploration {
    /* Runs one trial as in a new process, which passes `schedule` to pp_schedule_start before the
     * body, and returns when the trial has ended. Leaves the trial's finding in the `finding`
     * below, whose kind is NONE on entry. Returns false to give up, as when interrupted. */
    bool (*trial)(void *context, pp_schedule *schedule);
    /* Null, or the processor time of a process that `trial` has kept alive for the next one. */
    double (*seconds_kept)(void *context);
    void *context;
    /* Where trials report, and where each function below leaves its result, with the schedule's
     * token (letters, digits, '-' and '_') in `replay`. */
    pp_finding *finding;
    const pp_checks *checks; /* null for all; a token says which its schedule made */
    uint64_t seed;
    uint64_t schedules;
    double seconds; /* stop early after this much processor time, the trials' included; 0: never */
    uint64_t repeats_enough; /* stop after so many on end have all been seen before; 0: never */
    /* Null, or shared memory of sizeof(pp_schedule) zero bytes for trials that are not forked from
     * this process. */
    pp_schedule *memory;
    /* Null, or carries what schedules have taught from one exploration to the next, of a body that
     * is much the same. It then stands in for `seed`, and a failure is not shrunk. */
    struct pp_portfolio *portfolio;
} pp_exploration;

typedef struct pp_exploration_summary {
    uint64_t schedules; /* really run, not counting those that shrank a failure */
    uint64_t distinct;
    uint64_t repeats;  /* the latest so many had all been seen before */
    uint32_t threads;  /* the most that one schedule saw */
    bool instrumented; /* some code let the scheduler see its memory accesses */
} pp_exploration_summary;

/* Tries schedules until one has a finding or the budget is spent, and shrinks a failure. Passing
 * schedules that met synchronisation which the scheduler cannot see give PP_FINDING_INCONCLUSIVE,
 * as does a failure that may only be due to its handling of time. To tell, a failed schedule may be
 * run again, here and below, and so may the body with the scheduler told to stand aside. */
pp_exploration_summary pp_explore(const pp_exploration *exploration);

/* Runs one trial, under the one schedule in which a thread runs until it waits or spins. This is
 * for fault points, whose calls must come in a fixed order. It claims nothing of other schedules,
 * so a trial that passes has passed even if some of its synchronisation went unseen. */
pp_exploration_summary pp_explore_once(const pp_exploration *exploration);

/* Sets up that one schedule, for a caller that runs it itself. */
void pp_explore_plan_default(pp_schedule *schedule);

/* Shrinks the failure of the schedule that `token` describes, if it fails again. */
void pp_explore_shrink(const pp_exploration *exploration, const char *token);

/* Processor time of this process and its trials, so that a loaded machine tries as much as an idle
 * one. */
double pp_explore_seconds_used(const pp_exploration *exploration);

/* Runs the one trial that `token` describes; `trial` may run it in this very process. The finding
 * is INCONCLUSIVE if the run diverges and passes, and ERROR if the token is malformed. */
pp_exploration_summary pp_explore_replay(const pp_exploration *exploration, const char *token);

#endif
