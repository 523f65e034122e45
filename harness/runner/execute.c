#include "runner/execute.h"

#include "clock/seconds.h"
#include "reports/console.h"
#include "reports/fields.h"
#include "reports/memory.h"
#include "runner/code_hashes.h"
#include "runner/crew.h"
#include "runner/header.h"
#include "runner/result.h"
#include "trial/outcome.h"

#include <stdlib.h>
#include <sys/param.h>

/* Seconds between notes of the time spent, which is all that a quiet --duration has to record. */
enum {
    CLOCK_INTERVAL = 5
};

enum {
    /* Bytes of the disk that are kept for each result, before any goes to what cases print. */
    ROOM_FOR_CASE = 512,
    /* Of a case's runs in spare time, one in this many is a soak. */
    SOAK_INTERVAL = 4,
    /* A case that has skipped on this many seeds, and run on none, gets no more spare time. */
    MOST_SKIPS = 16
};

typedef struct case_state {
    const pp_planned *planned;
    json_t *result; /* held only while more runs may come */
    uint64_t started;
    uint64_t running;
    bool reported; /* it has had the runs that --repeat asks for, or can have no more */
    bool settled;  /* more runs would tell nothing new */
    bool unsaved;  /* it has had runs since it was last written */
    bool red;
} case_state;

typedef struct execution {
    const pp_run_settings *settings;
    const pp_baseline *baseline;
    pp_journal *journal;
    json_t *clauses;
    json_t *planning_code, *saved_code; /* parts of the set-up's `code` */
    case_state *cases;
    size_t count;
    uint64_t locks; /* of the cases that are running */
    size_t next;    /* the first case that still needs runs for --repeat */
    /* Spare time is shared evenly between the written cases, at 0, and the generated ones. */
    struct {
        size_t next; /* the case whose turn it is */
        double seconds;
    } spare[2];
    pp_progress progress;
    uint64_t runs_done, runs_left;
    uint64_t awake; /* for pp_overslept */
    double began, earlier_seconds, shown_at, clocked_at;
} execution;

/* Less any time for which the run was suspended. Only long gaps count as that, since this process
 * has work of its own between its naps. */
static double elapsed(execution *self) {
    double now = pp_clock_seconds(CLOCK_MONOTONIC);
    double overslept = (double)pp_overslept(&self->awake, (uint64_t)(now * 1e9)) / 1e9;
    self->began += overslept > 1 ? overslept : 0;
    return self->earlier_seconds + now - self->began;
}

static void append(execution *self, json_t *record) {
    self->clocked_at = elapsed(self);
    json_object_set_new(record, "at", json_real((double)(int64_t)(self->clocked_at * 1e3) / 1e3));
    pp_journal_append(self->journal, record);
}

static void append_new(execution *self, json_t *record) {
    append(self, record);
    json_decref(record);
}

static void append_mark(execution *self, const char *type) {
    append_new(self, json_pack("{ss}", "type", type));
}

/* Comes before the result that rests on it. */
static void save_code(execution *self) {
    json_t *code = self->settings->setup.code, *hash;
    const char *path;
    if (json_object_size(code) == json_object_size(self->saved_code))
        return;
    json_object_foreach(code, path, hash) {
        if (!json_object_get(self->saved_code, path))
            append_new(self, json_pack("{ss ss sO}", "type", "code", "path", path, "hash", hash));
    }
    json_object_update(self->saved_code, code);
}

/* Workers that started later may have loaded the new build. */
static void check_code(execution *self) {
    const char *path;
    json_t *hash;
    json_object_foreach(self->planning_code, path, hash) {
        if (pp_code_has_changed(path, hash))
            append_new(self,
                       json_pack("{ss ss ss+}", "type", "gap", "name", "code changed", "message",
                                 path,
                                 " changed during the run, so the results may be of two builds"));
    }
}

static void save(execution *self, case_state *state) {
    size_t printed = json_string_length(json_object_get(state->result, "output"));
    if (printed &&
        !pp_journal_make_room(self->journal, printed + ROOM_FOR_CASE * (self->count + 32))) {
        json_object_set_new(state->result, "output",
                            json_string("[left out, because the disk was nearly full]\n"));
        json_object_del(state->result, "log");
    }
    if (state->reported)
        json_object_del(state->result, "unfinished");
    else
        json_object_set_new(state->result, "unfinished", json_true());
    append(self, state->result);
    state->unsaved = false;
}

static void release_if_done(const execution *self, case_state *state) {
    bool may_run_again = !state->reported || (self->settings->duration > 0 && !state->settled);
    if (!may_run_again && !state->running && !state->unsaved) {
        json_decref(state->result);
        state->result = NULL;
    }
}

static void note_status(execution *self, case_state *state, pp_case_status status, uint64_t runs) {
    bool red = pp_case_status_is_red(status, self->settings->strict);
    self->progress.failed = self->progress.failed + red - state->red;
    state->red = red;
    /* An unexpected pass may yet fail as the baseline says. */
    state->settled = (status == PP_CASE_SKIP && runs >= MOST_SKIPS) ||
                     (red && status != PP_CASE_UNEXPECTED_PASS);
}

static void record_run(execution *self, case_state *state, const pp_job *job) {
    if (!state->result)
        state->result = pp_result_new(state->planned);
    bool news = pp_result_add_run(state->result, &self->settings->setup, state->planned, job);
    /* A log for each of a night's runs would fill the disk. */
    if (job && job->output.log_name && !pp_field_is(state->result, "log", job->output.log_name))
        pp_folder_remove_log(self->journal->folder, job->output.log_name);
    pp_case_status status = pp_result_judge(state->result, self->baseline);
    uint64_t runs = pp_field_count(state->result, "runs");
    note_status(self, state, status, runs);
    bool due =
        !state->reported && (!job || status == PP_CASE_ERROR || runs >= self->settings->repeat);
    state->reported |= due;
    state->unsaved = true;
    self->progress.done += due;
    if (due || news)
        save(self, state);
    if (due || (news && state->reported))
        pp_console_result(state->result, self->clauses, self->settings->strict);
    release_if_done(self, state);
}

static void case_ended(void *context, const pp_job *job) {
    execution *self = context;
    case_state *state = job->task.subject;
    state->running--;
    self->locks &= ~state->planned->locks;
    self->runs_done++;
    if (state->reported)
        self->spare[state->planned->generated].seconds += job->seconds;
    save_code(self);
    record_run(self, state, job);
}

static case_state *next_repeat(execution *self) {
    for (; self->next < self->count; self->next++) {
        case_state *state = &self->cases[self->next];
        if (state->planned->error && !state->reported)
            record_run(self, state, NULL);
        if (!state->reported && state->started < self->settings->repeat)
            return state;
    }
    return NULL;
}

static case_state *next_spare_of(execution *self, bool generated) {
    for (size_t tried = 0; tried < self->count; tried++) {
        case_state *state = &self->cases[self->spare[generated].next++ % self->count];
        if (state->reported && !state->settled && state->planned->generated == generated)
            return state;
    }
    return NULL;
}

static case_state *next_spare(execution *self) {
    if (elapsed(self) >= self->settings->duration)
        return NULL;
    bool generated = self->spare[true].seconds < self->spare[false].seconds;
    case_state *state = next_spare_of(self, generated);
    return state ? state : next_spare_of(self, !generated);
}

static bool next_case(void *context, pp_task *task) {
    execution *self = context;
    case_state *state = next_repeat(self);
    bool spare = !state;
    if ((spare && !(state = next_spare(self))) || self->locks & state->planned->locks)
        return false;
    self->locks |= state->planned->locks;
    *task = pp_plan_task(state->planned, &self->settings->setup, state->started++);
    if (spare && (state->planned->generated || state->started % SOAK_INTERVAL == 0)) {
        task->request.kind = PP_REQUEST_REPLAY;
        task->replay = PP_SOAK;
    }
    task->subject = state;
    state->running++;
    return true;
}

static double estimate(const execution *self, double now) {
    double spent = now - self->earlier_seconds, budget_left = self->settings->duration - now;
    if (spent < 1 || !self->runs_done)
        return budget_left;
    uint64_t left = self->runs_left > self->runs_done ? self->runs_left - self->runs_done : 0;
    return MAX(spent / (double)self->runs_done * (double)left, budget_left);
}

static bool carry_on(void *context) {
    execution *self = context;
    double now = elapsed(self), duration = self->settings->duration;
    if (now - self->shown_at >= 0.1) {
        self->shown_at = now;
        self->progress.seconds_left = estimate(self, now);
        pp_console_progress(self->progress);
    }
    if (duration > 0 && now - self->clocked_at >= CLOCK_INTERVAL)
        append_mark(self, "clock");
    /* Time never runs out before each case has had its own runs. */
    bool time_is_up = duration > 0 && now >= duration && self->progress.done == self->count;
    return !time_is_up && !self->journal->broken;
}

static void take_up(execution *self, case_state *state, const pp_record *earlier) {
    const pp_record_case *entry = pp_record_find(&earlier->runs[0], state->planned->id);
    json_t *saved =
        entry && entry->status == PP_CASE_NOT_RUN ? pp_record_saved_result(earlier, entry) : NULL;
    bool spoilt = pp_field_is(saved, "status", "not-run");
    json_decref(saved);
    if (!entry || !entry->offset || spoilt)
        return;
    state->started = entry->runs;
    state->reported = !entry->unfinished;
    self->progress.done += state->reported;
    note_status(self, state, entry->status, entry->runs);
    if (!state->reported || (self->settings->duration > 0 && !state->settled))
        state->result = pp_record_saved_result(earlier, entry);
}

static void prepare(execution *self, const pp_plan *plan, const pp_record *earlier) {
    self->earlier_seconds = earlier ? earlier->runs[0].seconds : 0;
    for (size_t i = 0; i < self->count; i++) {
        case_state *state = &self->cases[i];
        state->planned = plan->cases[i];
        if (earlier)
            take_up(self, state, earlier);
        if (!state->reported)
            self->runs_left += self->settings->repeat - state->started;
    }
    if (earlier)
        printf("resuming: %zu of %zu cases are done\n", self->progress.done, self->count);
}

void pp_execute(const pp_run_settings *settings, const pp_plan *plan, const pp_baseline *baseline,
                const pp_record *earlier, pp_journal *journal) {
    execution self = {
        .settings = settings,
        .baseline = baseline,
        .journal = journal,
        .clauses = pp_header_clauses(),
        .planning_code = json_copy(settings->setup.code),
        .saved_code = json_copy(settings->setup.code),
        .cases = pp_allocate(plan->case_count, sizeof(case_state)),
        .count = plan->case_count,
        .progress.total = plan->case_count,
        .began = pp_clock_seconds(CLOCK_MONOTONIC),
    };
    self.awake = (uint64_t)(self.began * 1e9);
    prepare(&self, plan, earlier);
    pp_crew_client client = {&self, next_case, case_ended, carry_on, journal->folder};
    bool ended_well = pp_crew_run(&settings->setup, settings->setup.jobs, &client);
    pp_console_clear_progress();
    for (case_state *state = self.cases; state != self.cases + self.count; state++) {
        if (state->unsaved)
            save(&self, state);
        if (state->red && !state->reported && state->settled)
            pp_console_result(state->result, self.clauses, settings->strict);
        json_decref(state->result);
    }
    check_code(&self);
    append_mark(&self, ended_well ? "end" : "clock");
    json_decref(self.saved_code);
    json_decref(self.planning_code);
    json_decref(self.clauses);
    free(self.cases);
}
