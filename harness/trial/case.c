#include "trial/case.h"

#include "probe/cheap_forks.h"
#include "probe/crash.h"
#include "trial/fault_token.h"
#include "trial/sweep.h"
#include "trial/warmth.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#ifdef PP_SANITIZED
enum {
    SANITIZED = true
};
#else
enum {
    SANITIZED = false
};
#endif

enum {
    PP_NIGHTLY_SCALE = PP_SCHEDULES_NIGHTLY / PP_SCHEDULES_QUICK
};

/* A plain run that takes less processor time than this has no start-up that is worth saving. */
#define SLOW_START 0.02
/* Of a case's usual time, that which goes to cold schedules if the rest are warm. */
#define COLD_SHARE 0.75

static const pp_fault_point no_fault;

/* What this build can do of all that the plan asks for. */
typedef struct phases {
    unsigned sweeps;
    bool scheduler, explore;
    const char *off; /* what it cannot; null if nothing */
} phases;

static phases choose_phases(const pp_case_plan *plan) {
    bool explore = plan->explore && !plan->no_explore;
    if (plan->no_sweep && plan->sweeps)
        return (phases){0, !SANITIZED && !plan->no_scheduler, !SANITIZED && explore, "the sweep"};
    if (!SANITIZED)
        return (phases){plan->sweeps, !plan->no_scheduler, explore, NULL};
    const unsigned allocation = 1U << PP_FAULT_MALLOC;
    phases chosen = {.sweeps = plan->sweeps & ~allocation};
    if (plan->sweeps & allocation)
        chosen.off = explore ? "the malloc sweep and the scheduler" : "the malloc sweep";
    else if (explore)
        chosen.off = "the scheduler";
    return chosen;
}

void pp_case_repeat_freely(pp_trial *trial, uint64_t runs, double seconds) {
    pp_finding *finding = &trial->child->finding, *earlier = pp_child_share(sizeof *earlier);
    pp_finding_copy(earlier, finding);
    pp_finding_kind kind = PP_FINDING_NONE;
    for (; trial->outcome->free_runs < runs && seconds > 0 && kind == PP_FINDING_NONE;
         seconds -= trial->child->seconds) {
        trial->jitter = ++trial->outcome->free_runs;
        kind = pp_trial_run(trial);
    }
    if (kind == PP_FINDING_NONE || kind == PP_FINDING_SKIP)
        pp_finding_copy(finding, earlier);
    else
        pp_finding_append(finding,
                          "found in run %" PRIu64 " on free-running threads, since the case cannot "
                          "be scheduled; a replay repeats the whole case",
                          trial->outcome->free_runs);
}

static void add_up(pp_exploration_summary *sum, pp_exploration_summary part) {
    sum->schedules += part.schedules;
    sum->distinct += part.distinct;
    sum->threads = MAX(sum->threads, part.threads);
}

/* The first schedules are cold, since some faults show only as a library starts up. */
static pp_exploration_summary explore_cold_then_warm(pp_trial *trial, pp_exploration exploration,
                                                     double cold_seconds) {
    uint64_t wanted = exploration.schedules;
    double usual = (double)wanted * PP_SECONDS_QUICK / PP_SCHEDULES_QUICK;
    pp_exploration cold = exploration;
    cold.seconds = 0;
    cold.schedules = MAX(MIN((uint64_t)(COLD_SHARE * usual / cold_seconds), wanted / 4), 1);
    pp_exploration_summary summary = pp_trial_explore(cold);
    if (exploration.finding->kind != PP_FINDING_NONE || summary.schedules >= wanted)
        return summary;
    trial->warm = true;
    exploration.schedules -= summary.schedules;
    exploration.seed++;
    exploration.memory = pp_warmth_schedule();
    add_up(&summary, pp_trial_explore(exploration));
    trial->warm = false;
    pp_token_mark_warm(exploration.finding);
    return summary;
}

/* Returns whether the time ran out after too few schedules for a pass to mean anything. */
static bool run_schedules(pp_trial *trial, pp_exploration exploration, double plain_seconds) {
    pp_outcome *outcome = trial->outcome;
    bool warms = plain_seconds > SLOW_START && outcome->keeps_state && pp_warmth_pays(trial, true);
    pp_exploration_summary summary =
        warms ? explore_cold_then_warm(trial, exploration, pp_warmth_cold_seconds())
              : pp_trial_explore(exploration);
    outcome->schedules = summary.schedules;
    outcome->distinct_schedules = summary.distinct;
    outcome->threads = summary.threads;
    if (exploration.finding->kind != PP_FINDING_NONE || summary.schedules >= exploration.schedules)
        return false;
    outcome->schedules_wanted = exploration.schedules;
    /* One thread has only one order. */
    return summary.schedules < PP_SCHEDULES_LEAST && summary.threads > 1;
}

/* Returns whether to explore again, past what it has found. */
static bool explore(pp_trial *trial, bool scheduler, double plain_seconds,
                    pp_kept_findings *findings) {
    const pp_case_plan *plan = trial->plan;
    uint64_t scale = plan->profile == PP_PROFILE_QUICK ? 1 : PP_NIGHTLY_SCALE;
    pp_exploration exploration = pp_trial_exploration(trial);
    exploration.schedules = scale * (plan->schedules ? plan->schedules : PP_SCHEDULES_QUICK);
    double seconds = (double)exploration.schedules * PP_SECONDS_QUICK / PP_SCHEDULES_QUICK;
    exploration.seconds = plan->schedules ? 0 : seconds;
    pp_finding *finding = exploration.finding;
    pp_finding_clear(finding);
    if (scheduler && run_schedules(trial, exploration, plain_seconds))
        pp_finding_set(
            finding, PP_FINDING_INCONCLUSIVE,
            "time ran out after %" PRIu64 " of %" PRIu64 " schedules, and a pass takes "
            "%d: shorten the body, or give a number as `explore`, which has no time limit",
            trial->outcome->schedules, exploration.schedules, PP_SCHEDULES_LEAST);
    else if (!scheduler || finding->kind == PP_FINDING_INCONCLUSIVE)
        pp_case_repeat_freely(trial, exploration.schedules, MAX(seconds, PP_SECONDS_QUICK));
    /* A sweep's failure must not hide that the schedules proved nothing: a baseline may expect the
     * one and not the other. */
    bool counts =
        finding->kind > PP_FINDING_SKIP || (finding->kind == PP_FINDING_SKIP && !findings->count);
    return counts && pp_kept_add(findings, finding, no_fault);
}

static void explain_empty_sweep(pp_finding *finding, unsigned kinds) {
    char names[64] = "";
    size_t length = 0;
    for (pp_fault_kind kind = 0; kind < PP_FAULT_COUNT; kind++)
        if (kinds & 1U << kind)
            length += (size_t)snprintf(names + length, sizeof names - length, "%s%s",
                                       length ? " or " : "", pp_fault_name(kind));
    pp_finding_set(finding, PP_FINDING_INCONCLUSIVE,
                   "the sweep had no call to fail: the backend made no %s call in this scenario",
                   names);
}

static void run_phases(pp_trial *trial, phases chosen) {
    pp_kept_findings findings = {.outcome = trial->outcome};
    trial->child = pp_child_share(sizeof *trial->child);
    pp_cheap_forks_prepare();
    double plain_seconds = -pp_explore_seconds_used(&(pp_exploration){0});
    if (pp_trial_run(trial) != PP_FINDING_NONE) {
        pp_kept_add(&findings, &trial->child->finding, no_fault);
        return;
    }
    plain_seconds += pp_explore_seconds_used(&(pp_exploration){0});
    bool fired =
        pp_sweep_run(trial, trial->child->seconds, chosen.sweeps, chosen.scheduler, &findings);
    for (bool again = chosen.explore; again && !trial->outcome->winding_up;)
        again = explore(trial, chosen.scheduler, plain_seconds, &findings);
    pp_kept_close(&findings);
    /* A backend that never waits has nothing to fear from a signal. */
    unsigned expected = chosen.sweeps & ~(1U << PP_FAULT_SIGNAL);
    if (expected && !fired && !findings.count && !chosen.off && !*trial->outcome->doubt)
        explain_empty_sweep(&trial->outcome->findings[0], expected);
}

static void run_case(pp_trial *trial) {
    pp_finding *finding = &trial->outcome->findings[0];
    phases chosen = choose_phases(trial->plan);
    if (chosen.sweeps || chosen.explore)
        run_phases(trial, chosen);
    else
        pp_trial_run(trial);
    if (chosen.off && !finding->writer)
        pp_finding_set(finding, PP_FINDING_SKIP, "%s turns off %s; the rest of the case passed",
                       trial->plan->no_sweep && trial->plan->sweeps ? "--no-sweep"
                                                                    : "a sanitizer build",
                       chosen.off);
}

static void replay_trial(pp_trial *trial, const char *schedule) {
    pp_finding *finding = &trial->outcome->findings[0];
    if (trial->plan->trap)
        pp_finding_trap();
    else if (trial->fault.number || schedule || trial->soak)
        trial->child = pp_child_share(sizeof *trial->child);
    if (schedule) {
        trial->warm = strncmp(schedule, PP_WARM, strlen(PP_WARM)) == 0;
        schedule += trial->warm ? strlen(PP_WARM) : 0;
        pp_exploration exploration = pp_trial_exploration(trial);
        trial->outcome->threads = pp_explore_replay(&exploration, schedule).threads;
        trial->outcome->schedules = trial->outcome->distinct_schedules = 1;
        if (trial->warm)
            pp_token_mark_warm(exploration.finding);
    } else {
        pp_trial_run(trial);
    }
    bool fired = trial->child ? trial->child->fault_fired : pp_fault_fired() > 0;
    trial->outcome->fault_points = fired;
    if (trial->child && trial->child->finding.kind != PP_FINDING_NONE) {
        pp_finding_copy(finding, &trial->child->finding);
        pp_token_stamp(finding, fired ? trial->fault : no_fault);
    } else if (trial->fault.number && !fired && !finding->writer) {
        pp_finding_set(finding, PP_FINDING_INCONCLUSIVE,
                       "the replay diverged: the run passed without reaching its fault point, so "
                       "the code has changed");
    }
}

static void replay(pp_trial *trial) {
    pp_finding *finding = &trial->outcome->findings[0];
    const char *schedule;
    if (!pp_token_parse(trial->plan->replay, &trial->fault, &schedule))
        pp_finding_set(finding, PP_FINDING_ERROR, "the token's fault point is malformed");
    else if (SANITIZED &&
             (schedule || (trial->fault.number && trial->fault.kind == PP_FAULT_MALLOC)))
        pp_finding_set(finding, PP_FINDING_SKIP, "a sanitizer build cannot replay a %s",
                       schedule ? "schedule" : "failed allocation");
    else
        replay_trial(trial, schedule);
}

static void soak(pp_trial *trial) {
    pp_finding *finding = &trial->outcome->findings[0];
    trial->soak = true;
    replay_trial(trial, NULL);
    if (finding->kind <= PP_FINDING_SKIP)
        return;
    memcpy(finding->replay, PP_SOAK, sizeof PP_SOAK);
    pp_finding_append(finding, "found in a soak, where one process repeats the body%s",
                      finding->kind == PP_FINDING_LEAK ? " for a second in each run" : "");
}

void pp_case_run(const pp_case_plan *given, pp_outcome *outcome) {
    pp_case_plan whole = *given, *plan = &whole;
    plan->outcome = outcome;
    outcome->checks =
        (pp_checks){.no_races = plan->no_memory_model, .no_stale_reads = plan->no_memory_model};
    pid_t self = getpid();
    pp_finding_attach(&outcome->findings[0]);
    pp_trial trial = {.plan = plan, .outcome = outcome, .timeout = plan->timeout};
    if (plan->search)
        plan->search(plan->context, &trial);
    else if (plan->replay && strcmp(plan->replay, PP_SOAK) == 0)
        soak(&trial);
    else if (plan->replay)
        replay(&trial);
    else
        run_case(&trial);
    pp_warmth_end();
    if (*outcome->doubt && !outcome->findings[0].writer)
        pp_finding_set(&outcome->findings[0], PP_FINDING_INCONCLUSIVE, "%.*s",
                       (int)sizeof outcome->doubt, outcome->doubt);
    fflush(stdout);
    /* A process that the body forked may return here too, and does not speak for the case. */
    if (getpid() == self)
        outcome->finished = 1;
    pp_finding_leave(EXIT_SUCCESS);
}
