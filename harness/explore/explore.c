#include "explore/explore.h"

#include "clock/seconds.h"
#include "explore/fairness.h"
#include "explore/portfolio.h"
#include "explore/schedule_token.h"
#include "explore/shrink.h"

#include <search.h>
#include <string.h>
#include <sys/param.h>
#include <sys/times.h>
#include <unistd.h>

enum {
    /* Milliseconds of computing without a step, after which a thread is taken to be spinning. It is
     * long where a wrong guess would spoil a verdict, and short once that is spoilt anyway. */
    STALL_PATIENT = 1000,
    STALL_IN_SWEEP = 250,
    STALL_HASTY = 2,
    /* Schedules out of control are slow and prove nothing, but a few more may still fail. */
    MOST_UNSEEN = 16,
};

static int compare(const void *left, const void *right) {
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static void free_nothing(void *fingerprint) {
    (void)fingerprint;
}

/* `seen` is a search tree whose keys are the fingerprints themselves. */
static bool is_new(void **seen, uint64_t fingerprint) {
    void *key = (void *)(uintptr_t)fingerprint;
    return !tfind(key, seen, compare) && tsearch(key, seen, compare);
}

double pp_explore_seconds_used(const pp_exploration *exploration) {
    double kept = exploration->seconds_kept ? exploration->seconds_kept(exploration->context) : 0;
    struct tms used = {0};
    times(&used);
    return pp_clock_seconds(CLOCK_PROCESS_CPUTIME_ID) + kept +
           (double)(used.tms_cutime + used.tms_cstime) / (double)sysconf(_SC_CLK_TCK);
}

static void count_run(const pp_search *search, pp_exploration_summary *summary, bool distinct) {
    const pp_schedule_result *result = &search->schedule->result;
    bool ran = !search->abandoned && search->finding->kind != PP_FINDING_NOT_RUN;
    summary->schedules += ran;
    summary->distinct += ran && distinct;
    summary->repeats = distinct ? 0 : summary->repeats + 1;
    summary->threads = MAX(summary->threads, result->threads);
    summary->instrumented |= result->instrumented;
}

static void conclude_unseen(pp_search *search, const char *reason) {
    pp_search_conclude(search, PP_FINDING_INCONCLUSIVE,
                       "synchronisation that the scheduler cannot see: %s", reason);
}

/* A search that is on course for the least number that means anything may overrun to reach it. */
static bool is_out_of_time(const pp_exploration *exploration, uint64_t done, double start) {
    const double overrun = 3;
    if (exploration->seconds <= 0)
        return false;
    double used = pp_explore_seconds_used(exploration) - start;
    return used > exploration->seconds &&
           (done >= PP_SCHEDULES_LEAST ||
            used * PP_SCHEDULES_LEAST > overrun * exploration->seconds * (double)done);
}

static void search_for_failure(pp_search *search, pp_portfolio *portfolio,
                               pp_exploration_summary *summary, void **seen) {
    const pp_exploration *exploration = search->exploration;
    pp_schedule *schedule = search->schedule;
    double start = pp_explore_seconds_used(exploration);
    char reason[sizeof schedule->result.unseen];
    unsigned unseen = 0;
    while (summary->schedules < exploration->schedules && unseen < MOST_UNSEEN) {
        pp_portfolio_plan(portfolio, &schedule->recipe);
        schedule->stall_milliseconds = unseen ? STALL_HASTY : STALL_PATIENT;
        pp_finding_kind kind = pp_run_fairly(search);
        count_run(search, summary, is_new(seen, schedule->result.fingerprint));
        if (search->abandoned || kind != PP_FINDING_NONE)
            return;
        pp_portfolio_learn(portfolio, &schedule->recipe, &schedule->result);
        if (schedule->result.unseen[0] && unseen++ == 0)
            memcpy(reason, schedule->result.unseen, sizeof reason);
        if ((exploration->repeats_enough && summary->repeats >= exploration->repeats_enough) ||
            is_out_of_time(exploration, summary->schedules, start))
            break;
    }
    if (unseen)
        conclude_unseen(search, reason);
}

pp_exploration_summary pp_explore(const pp_exploration *exploration) {
    pp_exploration_summary summary = {0};
    pp_search search;
    if (!pp_search_open(&search, exploration))
        return summary;
    void *seen = NULL;
    pp_portfolio portfolio = {.seed = exploration->seed};
    search_for_failure(&search, exploration->portfolio ? exploration->portfolio : &portfolio,
                       &summary, &seen);
    tdestroy(seen, free_nothing);
    if (pp_finding_is_failure(search.finding->kind) && exploration->portfolio)
        pp_token_write(search.finding->replay, search.schedule->checks, NULL, 0,
                       &search.schedule->recipe, search.schedule->result.fingerprint);
    else if (pp_finding_is_failure(search.finding->kind))
        pp_shrink(&search, &portfolio);
    pp_search_close(&search);
    return summary;
}

void pp_explore_shrink(const pp_exploration *exploration, const char *token) {
    pp_search search;
    uint32_t fingerprint;
    if (!pp_search_open(&search, exploration))
        return;
    search.schedule->stall_milliseconds = STALL_PATIENT;
    if (pp_token_read(token, search.schedule, &fingerprint) &&
        pp_finding_is_failure(pp_search_run(&search)))
        pp_shrink(&search, exploration->portfolio);
    pp_search_close(&search);
}

void pp_explore_plan_default(pp_schedule *schedule) {
    schedule->recipe = (pp_recipe){.strategy = PP_STRATEGY_SCRIPT};
    schedule->script.length = 0;
    schedule->stall_milliseconds = STALL_IN_SWEEP;
}

pp_exploration_summary pp_explore_once(const pp_exploration *exploration) {
    pp_exploration_summary summary = {0};
    pp_search search;
    if (!pp_search_open(&search, exploration))
        return summary;
    pp_schedule *schedule = search.schedule;
    pp_explore_plan_default(schedule);
    /* The caller looks into a timeout itself, with a plain run. */
    if (pp_search_run(&search) != PP_FINDING_TIMEOUT || schedule->result.unseen[0])
        pp_judge_fairly(&search, true);
    if (pp_finding_is_failure(search.finding->kind))
        pp_token_write(search.finding->replay, search.schedule->checks, &schedule->script,
                       schedule->result.fingerprint, &schedule->recipe,
                       schedule->result.fingerprint);
    count_run(&search, &summary, true);
    pp_search_close(&search);
    return summary;
}

static void judge_replay(pp_search *search, const char *token, uint32_t fingerprint) {
    pp_finding_kind kind = search->finding->kind;
    const pp_schedule_result *result = &search->schedule->result;
    if (kind == PP_FINDING_NONE && result->unseen[0])
        conclude_unseen(search, result->unseen);
    else if (kind == PP_FINDING_NONE)
        pp_search_conclude(search, PP_FINDING_INCONCLUSIVE,
                           "the replay diverged from the recorded run, and did not fail: the code "
                           "or its input has changed, so explore it again");
    if (!pp_finding_is_failure(kind))
        return;
    /* Where a hang is cut off is a matter of real time. */
    if (kind != PP_FINDING_TIMEOUT && (uint32_t)result->fingerprint != fingerprint)
        pp_search_remark(search, "the replay diverged from the recorded run, but failed all the "
                                 "same: the code or its input has changed");
    memmove(search->finding->replay, token, strlen(token) + 1);
}

pp_exploration_summary pp_explore_replay(const pp_exploration *exploration, const char *token) {
    pp_exploration_summary summary = {0};
    pp_search search;
    if (!pp_search_open(&search, exploration))
        return summary;
    uint32_t fingerprint;
    if (strlen(token) < PP_SCHEDULE_TOKEN_SIZE &&
        pp_token_read(token, search.schedule, &fingerprint)) {
        search.schedule->with_stacks = true;
        search.schedule->stall_milliseconds = STALL_PATIENT;
        pp_search_run(&search);
        /* The recorded run has been judged, but not one that takes another course. */
        if ((uint32_t)search.schedule->result.fingerprint != fingerprint)
            pp_judge_fairly(&search, false);
        count_run(&search, &summary, true);
        if (!search.abandoned)
            judge_replay(&search, token, fingerprint);
    } else {
        pp_search_conclude(&search, PP_FINDING_ERROR,
                           "the replay token is malformed: was all of it copied?");
    }
    pp_search_close(&search);
    return summary;
}
