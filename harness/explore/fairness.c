/* Under the scheduler virtual time is hurried past busy threads, and skips over whatever happens
 * outside the process, while in real time the program is hundreds of times too slow. Each of these
 * can make a correct program time out. So a failure that followed any of them is run again
 * patiently (see probe/scheduler/virtual_time.c), and then:
 *
 *   it fails again       The failure counts.
 *   it passes            The failure was ours, if hurrying brings it back and was a wrong guess.
 *   it does not finish   It is a hang if its one thread only spins, if another schedule needs a
 *                        small part of the time, or if a plain run fails too.
 *
 * What is left is inconclusive. */
#include "explore/fairness.h"

#include <stdlib.h>
#include <string.h>

enum {
    OTHER_SCHEDULES = 12, /* are tried to see whether one ends soon, */
    OTHER_SECONDS = 2,    /* for this long at most */
    MUCH_SOONER = 16,     /* times */
};

/* The run that failed first. */
typedef struct suspect {
    pp_finding finding;
    pp_recipe recipe;
    pp_schedule_result result;
    pp_script taken;
    double seconds;
    bool slowed; /* real time may have run out on it */
} suspect;

static bool is_slowed(const pp_search *search) {
    return search->finding->kind == PP_FINDING_TIMEOUT ||
           (search->alarmed && search->seconds > search->longest_alarmed_pass);
}

static bool is_suspect(const pp_search *search) {
    const pp_time_account *time = &search->schedule->result.time;
    return time->strained || time->skipped || is_slowed(search);
}

static pp_finding_kind uphold(pp_search *search, const suspect *first) {
    memcpy(search->finding, &first->finding, sizeof first->finding);
    search->schedule->recipe = first->recipe;
    search->schedule->result = first->result;
    search->schedule->taken = first->taken;
    search->seconds = first->seconds;
    return first->finding.kind;
}

static pp_finding_kind doubt(pp_search *search, const suspect *first, const char *reason) {
    search->schedule->result = first->result;
    pp_search_conclude(search, PP_FINDING_INCONCLUSIVE,
                       "a schedule failed (%.1000s), but perhaps only because time under the "
                       "scheduler is not real time: %s",
                       first->finding.message, reason);
    return PP_FINDING_INCONCLUSIVE;
}

/* The threads that time was hurried past only spun, and do spin for that long when left to it. */
static bool was_rightly_hurried(const pp_time_account *first, const pp_time_account *patient) {
    return first->strained && first->working < first->busy / 8 &&
           patient->longest_spin >= first->longest_spin / 10 * 9 &&
           patient->busy >= first->busy / 10 * 9;
}

static bool another_ends_within(pp_search *search, double seconds) {
    pp_schedule *schedule = search->schedule;
    double spent = 0;
    schedule->brief = true;
    for (uint32_t number = 0; search->shortest_pass > seconds && number < OTHER_SCHEDULES &&
                              spent < OTHER_SECONDS && !search->abandoned;
         number++, spent += search->seconds) {
        schedule->recipe = (pp_recipe){.seed = number,
                                       .strategy = PP_STRATEGY_WALK,
                                       .flags = PP_RECIPE_FINE,
                                       .depth = 2 * (number % 4),
                                       .choices = 1,
                                       .sites = 1,
                                       .dilution = 1};
        if (pp_finding_is_failure(pp_search_run(search)) && !is_suspect(search))
            break;
    }
    schedule->brief = false;
    return search->shortest_pass <= seconds;
}

/* A plain run that is cut off may only have had much to do, unless it is known to hang. */
static bool plain_run_fails(pp_search *search, bool hangs) {
    search->schedule->unscheduled = true;
    pp_finding_kind kind = pp_search_run(search);
    search->schedule->unscheduled = false;
    return pp_finding_is_failure(kind) && (hangs || kind != PP_FINDING_TIMEOUT);
}

static pp_finding_kind judge_unfinished(pp_search *search, const suspect *first,
                                        bool only_schedule) {
    uint32_t spinners = search->schedule->result.time.spinners;
    pp_finding_kind kind = first->finding.kind;
    bool hangs = spinners || kind == PP_FINDING_TIMEOUT || kind == PP_FINDING_DEADLOCK;
    /* Several threads shared the time that was allowed, so each may have had too little. */
    if (spinners == 1 || (spinners && only_schedule))
        return uphold(search, first);
    if (!only_schedule) {
        double seconds = search->seconds;
        if (another_ends_within(search, seconds / MUCH_SOONER) ||
            (search->longest_alarmed_pass >= seconds && !hangs))
            return uphold(search, first);
        /* One of those others may have failed beyond doubt. */
        if (pp_finding_is_failure(search->finding->kind) && !is_suspect(search))
            return search->finding->kind;
        if (plain_run_fails(search, hangs))
            return uphold(search, first);
    }
    return doubt(search, first, "its work is too long to run to the end under the scheduler");
}

/* Leaves the result of the patient run in place. */
static bool recurs_when_hurried(pp_search *search, const suspect *first) {
    pp_schedule_result patient = search->schedule->result;
    search->schedule->recipe = first->recipe;
    bool recurs = pp_search_run(search) == first->finding.kind;
    search->schedule->result = patient;
    return recurs;
}

static pp_finding_kind judge_pass(pp_search *search, const suspect *first) {
    const pp_time_account *time = &search->schedule->result.time;
    if (was_rightly_hurried(&first->result.time, time))
        return uphold(search, first);
    bool near_limit =
        first->finding.kind != PP_FINDING_TIMEOUT || search->seconds > first->seconds / 4;
    if (time->coasted || (first->slowed && near_limit))
        return doubt(search, first, "it passed when it was given the time");
    if (first->result.time.strained && !first->slowed && recurs_when_hurried(search, first)) {
        search->patient = true;
        pp_search_conclude(search, PP_FINDING_NONE, "%s", "");
        return PP_FINDING_NONE;
    }
    /* Time had no part in it. */
    uphold(search, first);
    if (first->finding.kind == PP_FINDING_TIMEOUT)
        pp_search_remark_not_again(search);
    return first->finding.kind;
}

static pp_finding_kind run_again(pp_search *search, const suspect *first, bool only_schedule) {
    pp_schedule *schedule = search->schedule;
    /* Threads that ran free were not scheduled fairly, so their hang proves nothing. */
    if (first->finding.kind == PP_FINDING_TIMEOUT && first->result.unseen[0]) {
        if (!only_schedule && plain_run_fails(search, true))
            return uphold(search, first);
        pp_search_conclude(search, PP_FINDING_INCONCLUSIVE,
                           "timed out after synchronisation that the scheduler cannot see: %s",
                           first->result.unseen);
        return PP_FINDING_INCONCLUSIVE;
    }
    schedule->recipe.flags |= PP_RECIPE_PATIENT;
    pp_finding_kind kind = pp_search_run(search);
    const pp_time_account *time = &schedule->result.time;
    bool failed = pp_finding_is_failure(kind);
    if (time->outlasted || (failed && is_slowed(search)))
        return judge_unfinished(search, first, only_schedule);
    /* A run that has coasted is too slow to shrink. */
    if (failed)
        return kind == first->finding.kind && (time->coasted || !first->result.time.strained)
                   ? uphold(search, first)
                   : kind;
    if (kind == PP_FINDING_NONE && !search->abandoned)
        return judge_pass(search, first);
    if (first->slowed || first->result.time.strained || time->coasted)
        return doubt(search, first, "a second run, to find out, did not reach its end");
    return uphold(search, first);
}

pp_finding_kind pp_judge_fairly(pp_search *search, bool only_schedule) {
    const pp_schedule *schedule = search->schedule;
    pp_finding_kind kind = search->finding->kind;
    if (!pp_finding_is_failure(kind) || !is_suspect(search))
        return kind;
    suspect *first = malloc(sizeof *first);
    if (!first)
        return kind;
    memcpy(&first->finding, search->finding, sizeof first->finding);
    first->recipe = schedule->recipe;
    first->result = schedule->result;
    first->taken = schedule->taken;
    first->seconds = search->seconds;
    first->slowed = is_slowed(search);
    kind = run_again(search, first, only_schedule);
    free(first);
    return kind;
}

/* Once hurrying has proved wrong, schedules are patient from the start. Otherwise a real bug behind
 * the long work would have to show in both runs of one schedule. */
pp_finding_kind pp_run_fairly(pp_search *search) {
    pp_schedule *schedule = search->schedule;
    if (search->patient) {
        schedule->recipe.flags |= PP_RECIPE_PATIENT;
        pp_finding_kind kind = pp_search_run(search);
        bool failed = pp_finding_is_failure(kind);
        if (failed && is_slowed(search))
            return pp_judge_fairly(search, false);
        if (failed || !schedule->result.time.coasted)
            return kind;
        search->patient = false;
        schedule->recipe.flags &= ~PP_RECIPE_PATIENT;
    }
    pp_search_run(search);
    return pp_judge_fairly(search, false);
}
