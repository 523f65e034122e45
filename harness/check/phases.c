#include "check/phases.h"

#include "check/growth.h"
#include "check/program.h"
#include "trial/fault_token.h"
#include "trial/sweep.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    /* A test is longer than a scenario, and was not written with schedules in mind. */
    SCHEDULES = 1000,
    SECONDS = 10,
    REPEATS_ENOUGH = 300, /* a small test has few schedules, and soon has had them all */
    NIGHTLY_SCALE = 10,
    SECONDS_TO_PIN_DOWN = 3,
    RUNS_TO_TRY_AGAIN = 3,
};

static const pp_fault_point no_fault;

typedef struct checking {
    const pp_check *check;
    pp_trial *trial;
    pp_finding *finding; /* the trial's */
    pp_program program;
    pp_link *link;
    pp_kept_findings kept;
    GString *output; /* that goes with the kept findings */
    pp_news plain;   /* of the first plain run */
    double plain_seconds;
} checking;

static pp_finding_kind perform(void *context, const pp_trial *trial) {
    checking *self = context;
    pp_errand *errand = &self->link->errand;
    errand->scheduled = trial->schedule;
    errand->jitter = trial->jitter;
    errand->fault_kind = trial->fault.kind;
    errand->fault_number = trial->fault.number;
    errand->fault_persists = trial->fault.persistent;
    pp_finding_kind kind = pp_program_run(&self->program, trial->timeout, self->finding);
    trial->child->seconds = self->program.seconds;
    trial->child->fault_fired |= self->link->news.fault_fired;
    if (self->link->news.unsearched)
        pp_outcome_doubt(trial->outcome, "its memory could not be searched for leaks: that needs "
                                         "/proc, and room for a list of its blocks");
    return kind;
}

static bool run_schedule(void *context, pp_schedule *schedule) {
    checking *self = context;
    pp_trial trial = *self->trial;
    trial.schedule = schedule;
    pp_trial_run(&trial);
    return !self->program.abandoned;
}

/* A program that mostly waits, for a child or a descriptor, must come to an end too. */
static double seconds_used(void *context) {
    const checking *self = context;
    return MAX(self->link->seconds, self->program.all_seconds / 8);
}

static pp_exploration exploration_of(checking *self, uint64_t schedules, double seconds) {
    pp_exploration exploration = pp_trial_exploration(self->trial);
    exploration.trial = run_schedule;
    exploration.seconds_kept = seconds_used;
    exploration.context = self;
    exploration.schedules = schedules;
    exploration.seconds = seconds;
    exploration.repeats_enough = seconds > 0 ? schedules * REPEATS_ENOUGH / SCHEDULES : 0;
    self->link->schedule.with_stacks = false;
    pp_finding_clear(self->finding);
    return exploration;
}

static void keep_output(checking *self) {
    if (self->program.failure_output && !self->output->len)
        g_string_assign(self->output, self->program.failure_output);
}

/* Returns as pp_kept_add does. */
static bool keep(checking *self, const pp_finding *finding) {
    if (finding->kind != PP_FINDING_LEAK && finding->kind != PP_FINDING_SKIP)
        keep_output(self);
    if (!self->check->short_form)
        return pp_kept_add(&self->kept, finding, self->trial->fault);
    pp_finding_copy(self->trial->outcome->findings, finding);
    return false;
}

static void count_schedules(const checking *self, pp_exploration_summary summary) {
    pp_outcome *outcome = self->trial->outcome;
    outcome->schedules = summary.schedules;
    outcome->distinct_schedules = summary.distinct;
    outcome->threads = summary.threads;
    outcome->instrumented = summary.instrumented;
}

/* A test that is meant to fail would only be seen to fail again. */
static bool may_repeat(const checking *self) {
    return self->program.is_gtest && !self->check->test->will_fail;
}

static pp_finding_kind run_first(checking *self) {
    pp_errand *errand = &self->link->errand;
    errand->seeks_lost = true;
    errand->takes_census = may_repeat(self);
    pp_finding_kind kind = pp_trial_run(self->trial);
    errand->takes_census = false;
    self->plain = self->link->news;
    self->plain_seconds = self->program.seconds;
    errand->swept_program = self->plain.program;
    errand->wrapped = self->plain.wrapped || errand->followed.count;
    /* What it loses in any case would hide all else. */
    errand->seeks_lost = kind != PP_FINDING_LEAK;
    return kind;
}

static bool is_concurrent(const checking *self) {
    return self->plain.threads || self->plain.threaded_children.count || self->plain.driver;
}

static bool has_passed(pp_finding_kind kind) {
    return kind == PP_FINDING_NONE || kind == PP_FINDING_LEAK;
}

static bool is_hang(pp_finding_kind kind) {
    return kind == PP_FINDING_DEADLOCK || kind == PP_FINDING_TIMEOUT;
}

/* Keeps a plain run's failure. A schedule that hangs too says who waits for whom, and replays. */
static void keep_plain_failure(checking *self) {
    pp_finding *plain = &(pp_finding){0};
    pp_finding_copy(plain, self->finding);
    keep_output(self);
    bool pinned = false;
    if (is_hang(plain->kind) && !self->trial->plan->no_scheduler && !self->program.server.bare) {
        double timeout = self->trial->timeout;
        self->trial->timeout = MIN(timeout, SECONDS_TO_PIN_DOWN);
        self->link->errand.seeks_lost = false;
        pp_exploration exploration =
            exploration_of(self, is_concurrent(self) ? SCHEDULES : 1, SECONDS_TO_PIN_DOWN);
        if (plain->kind == PP_FINDING_DEADLOCK || is_concurrent(self))
            count_schedules(self, pp_explore(&exploration));
        pinned = self->finding->kind == PP_FINDING_DEADLOCK;
        self->trial->timeout = timeout;
    }
    keep(self, pinned ? self->finding : plain);
}

/* All that follows would blame a schedule or a fault for whatever makes a second run fail. */
static bool can_run_again(checking *self) {
    pp_finding_kind kind = pp_trial_run(self->trial);
    if (has_passed(kind))
        return true;
    pp_finding *second = &(pp_finding){0};
    pp_finding_copy(second, self->finding);
    keep_output(self);
    bool always = kind == PP_FINDING_CHECK || kind == PP_FINDING_CRASH;
    for (int run = 0; run < RUNS_TO_TRY_AGAIN && always; run++)
        always = pp_trial_run(self->trial) == kind;
    pp_finding_copy(self->finding, second);
    if (always)
        pp_finding_set(self->finding, PP_FINDING_INCONCLUSIVE,
                       "its first run passed, but no later one does (%.1000s), so it cannot be "
                       "tried further: have it start afresh each time",
                       second->message);
    keep_plain_failure(self);
    return false;
}

/* Takes the first plain run's finding, and leaves the leak in its place if there is one. */
static void look_for_growth(checking *self, pp_finding *leak, bool *repeated) {
    self->link->errand.takes_census = true;
    pp_growth growth = pp_growth_check(&self->program, self->trial->timeout, leak);
    self->link->errand.takes_census = false;
    if (growth == PP_GROWTH_NONE)
        pp_finding_clear(leak);
    if (growth == PP_GROWTH_FOUND)
        self->link->errand.seeks_lost = false;
    *repeated = growth != PP_GROWTH_UNKNOWN;
}

/* A program that depends on its descriptors' numbers may fail this run, which proves nothing. */
static void look_for_descriptors(checking *self, pp_finding *leak) {
    pp_errand *errand = &self->link->errand;
    bool sought = errand->seeks_lost;
    errand->seeks_lost = errand->renumbers = true;
    if (pp_trial_run(self->trial) == PP_FINDING_LEAK)
        pp_finding_copy(leak, self->finding);
    errand->seeks_lost = sought;
    errand->renumbers = false;
}

static bool prepare_sweep(checking *self) {
    if (!self->program.is_gtest)
        return true;
    pp_executable_find_gtest(self->program.path, self->link);
    if (!self->link->span_count && !*self->check->owner)
        pp_outcome_doubt(self->trial->outcome,
                         "the sweep cannot tell the test's calls from GoogleTest's own, which must "
                         "not fail: give --owner, or link GoogleTest statically and do not strip");
    return self->link->span_count || *self->check->owner;
}

static void sweep(checking *self) {
    const pp_case_plan *plan = self->trial->plan;
    if (!prepare_sweep(self))
        return;
    size_t before = self->kept.count;
    bool fired = pp_sweep_run(self->trial, self->plain_seconds, plan->sweeps, !plan->no_scheduler,
                              &self->kept);
    if (self->kept.count > before)
        keep_output(self);
    /* Among many tests, some have no such call to make. */
    if (!fired && self->check->test->takes_input && plan->sweeps & ~(1U << PP_FAULT_SIGNAL))
        pp_outcome_doubt(self->trial->outcome, "the sweep had no call to fail: %s made none",
                         *self->check->owner ? self->check->owner : "the program");
}

/* A leak must not hide a worse failure in a later schedule. It is left in `leak`. */
static pp_exploration_summary try_schedules(checking *self, uint64_t schedules, double seconds,
                                            pp_finding *leak) {
    pp_exploration exploration = exploration_of(self, schedules, seconds);
    pp_exploration_summary summary = pp_explore(&exploration);
    if (self->finding->kind != PP_FINDING_LEAK)
        return summary;
    pp_finding_copy(leak, self->finding);
    self->link->errand.seeks_lost = false;
    exploration = exploration_of(self, schedules, seconds);
    return pp_explore(&exploration);
}

/* Returns whether to explore again, past what it has found. */
static bool explore(checking *self) {
    const pp_case_plan *plan = self->trial->plan;
    uint64_t scale = plan->profile == PP_PROFILE_QUICK ? 1 : NIGHTLY_SCALE;
    uint64_t wanted = plan->schedules ? plan->schedules : scale * SCHEDULES;
    double seconds = plan->schedules ? 0 : (double)scale * SECONDS;
    pp_finding *leak = &(pp_finding){0};
    pp_exploration_summary summary = try_schedules(self, wanted, seconds, leak);
    count_schedules(self, summary);
    if (leak->kind != PP_FINDING_NONE)
        keep(self, leak);
    if (self->finding->kind == PP_FINDING_INCONCLUSIVE) {
        pp_case_repeat_freely(self->trial, wanted, PP_SECONDS_QUICK);
    } else if (self->finding->kind == PP_FINDING_NONE && summary.schedules < wanted &&
               summary.repeats < REPEATS_ENOUGH) {
        self->trial->outcome->schedules_wanted = wanted;
        if (summary.schedules < PP_SCHEDULES_LEAST && summary.threads > 1)
            pp_finding_set(self->finding, PP_FINDING_INCONCLUSIVE,
                           "time ran out after %" PRIu64 " of %" PRIu64 " schedules, and a pass "
                           "takes %d: shorten the test, or give --schedules N, which has no time "
                           "limit",
                           summary.schedules, wanted, PP_SCHEDULES_LEAST);
    }
    self->trial->jitter = 0;
    return self->finding->kind != PP_FINDING_NONE && keep(self, self->finding);
}

/* Returns whether it can be run again. */
static bool check_plainly(checking *self, bool goes_on) {
    pp_finding *leak = &(pp_finding){0};
    pp_finding_copy(leak, self->finding);
    bool repeated = false, again = true;
    if (may_repeat(self))
        look_for_growth(self, leak, &repeated);
    bool doubts_descriptors = self->plain.descriptors && !repeated;
    if (goes_on || doubts_descriptors)
        again = can_run_again(self);
    if (again && doubts_descriptors)
        look_for_descriptors(self, leak);
    if (leak->kind != PP_FINDING_NONE)
        keep(self, leak);
    return again;
}

/* Among many tests some need not load it, so there it takes the whole run to tell. */
static void note_owner(const checking *self, bool passed) {
    pp_outcome *outcome = self->trial->outcome;
    bool missed = passed && *self->check->owner && !self->plain.owner_seen;
    if (self->check->test->is_among_others) {
        outcome->owner_loaded = self->plain.owner_seen;
        outcome->owner_missed = missed;
    } else if (missed) {
        pp_outcome_doubt(outcome, "--owner %s names no library that it loaded", self->check->owner);
    }
}

static void check_in_full(checking *self) {
    const pp_case_plan *plan = self->trial->plan;
    pp_outcome *outcome = self->trial->outcome;
    bool passed = has_passed(run_first(self));
    note_owner(self, passed && !self->program.objection);
    if (!passed) {
        keep_plain_failure(self);
        return;
    }
    if (self->program.objection) {
        pp_outcome_doubt(outcome, "its plain run passed, but nothing else was checked: %s %s",
                         self->check->test->command[0], self->program.objection);
        return;
    }
    if (self->plain.own_heap)
        pp_outcome_doubt(
            outcome, "leaks and failed allocations could not be checked: it has a malloc "
                     "of its own. Link the allocator as a shared library, or use the C library's");
    bool explores = !plan->no_scheduler && is_concurrent(self);
    if (!check_plainly(self, explores || plan->sweeps))
        return;
    if (plan->sweeps)
        sweep(self);
    while (explores && !outcome->winding_up && explore(self))
        continue;
    /* Whoever comes next expects the files that a plain run leaves. */
    if (self->program.undoes)
        pp_trial_run(self->trial);
}

/* GoogleTest can tell whether what a schedule lost was made only once. */
static bool is_made_once(checking *self) {
    pp_finding *leak = &(pp_finding){0};
    bool repeated = false;
    if (may_repeat(self) && run_first(self) == PP_FINDING_LEAK)
        look_for_growth(self, leak, &repeated);
    return repeated && leak->kind == PP_FINDING_NONE;
}

static void check_in_short(checking *self) {
    const pp_case_plan *plan = self->trial->plan;
    pp_finding *leak = &(pp_finding){0};
    /* A program that is written to explore what happens at exit leaves its threads on purpose. */
    self->link->errand.seeks_lost = self->link->errand.spares_threads = true;
    if (plan->replay) {
        pp_exploration exploration = exploration_of(self, 1, 0);
        count_schedules(self, pp_explore_replay(&exploration, plan->replay));
    } else {
        count_schedules(self, try_schedules(self, plan->schedules, 0, leak));
    }
    pp_finding_kind kind = self->finding->kind;
    if (kind != PP_FINDING_NONE)
        keep(self, self->finding);
    if (leak->kind != PP_FINDING_NONE && !pp_finding_is_failure(kind) && !is_made_once(self))
        keep(self, leak);
}

static void replay(checking *self) {
    pp_trial *trial = self->trial;
    pp_fault_point fault;
    const char *schedule;
    if (!pp_token_parse(trial->plan->replay, &fault, &schedule)) {
        pp_finding_set(trial->outcome->findings, PP_FINDING_ERROR,
                       "the token's fault point is malformed");
        return;
    }
    self->link->errand.seeks_lost = true;
    /* The plain run tells which process to sweep, and what is lost in any case. */
    if (!trial->plan->trap && (fault.number || self->program.is_gtest))
        run_first(self);
    if (fault.number)
        prepare_sweep(self);
    trial->fault = fault;
    pp_exploration exploration = exploration_of(self, 1, 0);
    if (schedule)
        count_schedules(self, pp_explore_replay(&exploration, schedule));
    else
        pp_trial_run(trial);
    trial->outcome->fault_points = trial->child->fault_fired;
    if (!trial->child->fault_fired)
        trial->fault = no_fault;
    if (self->finding->kind == PP_FINDING_NONE && fault.number && !trial->fault.number)
        pp_finding_set(self->finding, PP_FINDING_INCONCLUSIVE,
                       "the replay diverged: the run passed without reaching its fault point, so "
                       "the code has changed");
    if (self->finding->kind != PP_FINDING_NONE)
        keep(self, self->finding);
}

/* Returns null, or how it went wrong, which the caller frees. */
static char *run_fixture_step(checking *self, const pp_test *step) {
    if (step->broken)
        return g_strdup(step->broken);
    pp_program program = {.server = {step, self->trial->outcome, .bare = true}};
    pp_finding_kind kind = PP_FINDING_NONE;
    if (pp_program_open(&program))
        kind = pp_program_run(&program, MAX(step->timeout, self->trial->timeout), self->finding);
    pp_program_close(&program);
    if (!program.problem && kind <= PP_FINDING_SKIP)
        return NULL;
    if (!self->output->len && program.failure_output)
        g_string_assign(self->output, program.failure_output);
    return program.problem ? program.problem : g_strdup(self->finding->message);
}

static bool set_up(checking *self) {
    const pp_test *test = self->check->test;
    pp_finding *finding = self->trial->outcome->findings;
    for (unsigned index = 0; test->before && index < test->before->len; index++) {
        const pp_test *step = test->before->pdata[index];
        g_autofree char *problem = run_fixture_step(self, step);
        if (problem) {
            pp_finding_set(finding, PP_FINDING_ERROR, "it needs the test %s, which failed: %s",
                           step->name, problem);
            return false;
        }
    }
    for (char **file = test->required_files; file && *file; file++) {
        g_autofree char *path = g_canonicalize_filename(*file, test->folder);
        if (access(path, F_OK) != 0) {
            pp_finding_set(finding, PP_FINDING_ERROR, "the file %s, which it requires, is missing",
                           *file);
            return false;
        }
    }
    return true;
}

static void check_program(checking *self) {
    const pp_case_plan *plan = self->trial->plan;
    self->link = self->program.server.link;
    self->link->errand.in_place = plan->trap;
    g_strlcpy(self->link->errand.owner, self->check->owner, sizeof self->link->errand.owner);
    self->trial->schedule_memory = &self->link->schedule;
    if (self->check->short_form)
        check_in_short(self);
    else if (plan->replay && *plan->replay && strcmp(plan->replay, PP_SOAK) != 0)
        replay(self);
    else
        check_in_full(self);
    pp_kept_close(&self->kept);
}

static void run_case(void *context, pp_trial *trial) {
    checking *self = context;
    const pp_test *test = self->check->test;
    pp_finding *finding = trial->outcome->findings;
    if (test->skipped || test->broken) {
        pp_finding_set(finding, test->skipped ? PP_FINDING_SKIP : PP_FINDING_ERROR, "%s",
                       test->skipped ? test->skipped : test->broken);
        return;
    }
    self->trial = trial;
    trial->child = pp_child_share(sizeof *trial->child);
    self->finding = &trial->child->finding;
    if (set_up(self) && pp_program_open(&self->program))
        check_program(self);
    pp_program_close(&self->program);
    if (self->program.problem && finding->kind == PP_FINDING_NONE) {
        pp_finding_set(finding, PP_FINDING_ERROR, "%s", self->program.problem);
        keep_output(self);
    }
    if (finding->kind > PP_FINDING_SKIP)
        fputs(self->output->str, stdout);
    /* A cleanup that fails is a case of its own. */
    for (unsigned index = 0; test->after && index < test->after->len; index++)
        g_free(run_fixture_step(self, test->after->pdata[index]));
}

void pp_check_run(const pp_check *check, pp_case_plan plan, pp_outcome *outcome) {
    checking self = {
        .check = check,
        .program = {.input = check->test->takes_input ? check->input : NULL,
                    .needs_probe = check->short_form,
                    .server = {.test = check->test, .outcome = outcome}},
        .kept.outcome = outcome,
        .output = g_string_new(""),
    };
    /* It reports how far it has come, if it is interrupted. */
    outcome->worth_waiting = check->short_form;
    plan.search = run_case;
    plan.perform = perform;
    plan.context = &self;
    pp_case_run(&plan, outcome);
}
