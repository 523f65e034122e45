#include "trial/warmth.h"

#include "probe/scheduler/shared_schedule.h"
#include "trial/warm_parent.h"

/* Seconds of processor time that a warm trial must save; and it must take under half as long. */
#define LEAST_SAVING 0.01

/* The scheduler runs a backend's twin, so each kind of trial has a parent of its own. */
static struct warmth {
    bool tried;
    pp_warm_parent *parent;
    double cold_seconds, warm_seconds;
} warmths[2];

static pp_schedule *schedule, *default_schedule;
static const pp_warm_parent *keeper; /* of the latest trial's process; null for this process */
static bool rehearsing;

pp_schedule *pp_warmth_schedule(void) {
    if (!schedule)
        schedule = pp_child_share(sizeof *schedule);
    return schedule;
}

bool pp_warmth_is_rehearsing(void) {
    return rehearsing;
}

static pp_trial rehearsal_for(const pp_trial *trial, bool scheduled) {
    if (!default_schedule)
        default_schedule = pp_child_share(sizeof *default_schedule);
    pp_explore_plan_default(default_schedule);
    /* The schedules that follow report races, and go on past those that they have. */
    default_schedule->checks = (pp_checks){.no_races = true, .no_stale_reads = true};
    pp_schedule_clear_results(default_schedule);
    return (pp_trial){.plan = trial->plan,
                      .outcome = trial->outcome,
                      .schedule = scheduled ? default_schedule : NULL,
                      .timeout = trial->plan->timeout};
}

static void rehearse(void *trial) {
    rehearsing = true;
    pp_trial_rehearse(trial);
    rehearsing = false;
}

void pp_warmth_gain_here(const pp_trial *trial) {
    pp_trial rehearsal = rehearsal_for(trial, trial->schedule);
    rehearse(&rehearsal);
    pp_schedule_suspend();
}

static pp_finding_kind run_under(pp_warm_parent *parent, const pp_trial *trial,
                                 void (*function)(void *trial), bool keeps) {
    if (keeper != parent)
        pp_child_dismiss(trial->child);
    keeper = parent;
    if (parent)
        return pp_warm_parent_run(parent, trial->child, function, trial, sizeof *trial, keeps);
    if (!keeps)
        return pp_child_run(trial->child, function, (void *)trial);
    /* A process that has been kept sees the next trial only in shared memory. */
    static pp_trial *next;
    if (!next)
        next = pp_child_share(sizeof *next);
    *next = *trial;
    return pp_child_run_and_keep(trial->child, function, next);
}

/* A library that does not work in a forked child must not be blamed for that. */
static bool survives_fork(struct warmth *warmth, const pp_trial *trial, bool scheduled) {
    pp_trial test = rehearsal_for(trial, scheduled);
    test.child = trial->child;
    pp_time_limit_renew(&test.child->limit, test.timeout);
    double before = pp_warm_parent_seconds(warmth->parent);
    bool passed = run_under(warmth->parent, &test, rehearse, false) == PP_FINDING_NONE;
    warmth->warm_seconds = pp_warm_parent_seconds(warmth->parent) - before;
    pp_finding_clear(&test.child->finding);
    return passed && !default_schedule->result.unseen[0];
}

static void drop(struct warmth *warmth) {
    pp_warm_parent_end(warmth->parent);
    warmth->parent = NULL;
}

static struct warmth *gain(const pp_trial *trial, bool scheduled) {
    struct warmth *warmth = &warmths[scheduled];
    if (warmth->tried || trial->plan->load || !trial->plan->forget)
        return warmth;
    warmth->tried = true;
    pp_warmth_schedule();
    pp_trial rehearsal = rehearsal_for(trial, scheduled);
    pp_time_limit_renew(&trial->outcome->limit, rehearsal.timeout + PP_CHILD_GRACE + 2);
    warmth->parent =
        pp_warm_parent_start(rehearse, &rehearsal, rehearsal.timeout, &warmth->cold_seconds);
    if (warmth->parent &&
        (default_schedule->result.unseen[0] || !survives_fork(warmth, trial, scheduled)))
        drop(warmth);
    return warmth;
}

bool pp_warmth_pays(const pp_trial *trial, bool scheduled) {
    struct warmth *warmth = gain(trial, scheduled);
    double saving = warmth->cold_seconds - warmth->warm_seconds;
    if (saving < LEAST_SAVING || saving < warmth->warm_seconds)
        drop(warmth);
    return warmth->parent;
}

/* The leak check runs the body again, since the first run leaves what it started. */
double pp_warmth_cold_seconds(void) {
    return warmths[true].cold_seconds + warmths[true].warm_seconds;
}

pp_finding_kind pp_warmth_run(const pp_trial *trial, void (*function)(void *trial), bool keeps) {
    pp_warm_parent *parent = NULL;
    if (trial->warm) {
        parent = gain(trial, trial->schedule)->parent;
        pp_time_limit_renew(&trial->child->limit, trial->timeout);
    }
    return run_under(parent, trial, function, keeps);
}

double pp_warmth_seconds(void) {
    return pp_warm_parent_seconds(warmths[0].parent) + pp_warm_parent_seconds(warmths[1].parent);
}

void pp_warmth_end(void) {
    drop(&warmths[0]);
    drop(&warmths[1]);
}
