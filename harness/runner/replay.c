#include "runner/replay.h"

#include "reports/console.h"
#include "reports/memory.h"
#include "reports/printable.h"
#include "runner/crew.h"
#include "runner/header.h"
#include "runner/inspect.h"
#include "runner/replay_token.h"
#include "runner/result.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct replay {
    pp_token token;
    pp_plan plan;
    const pp_planned *planned;
    json_t *result;
} replay;

static bool check_setup(pp_setup *setup) {
    if (!pp_setup_load_contract() || !pp_setup_prepare(setup))
        return false;
    json_t *driver = pp_inspect_driver(setup), *backend = pp_inspect_backend(setup);
    json_t *header = json_pack("{so so ss sI}", "backend", backend, "driver", driver, "profile",
                               setup->flags & PP_FLAG_NIGHTLY ? "nightly" : "quick", "seed",
                               (json_int_t)setup->seed);
    bool usable = pp_inspect_usable(driver) && pp_inspect_usable(backend);
    if (usable)
        pp_console_header(header);
    json_decref(header);
    return usable;
}

static bool find_case(replay *self) {
    pp_source source = self->token.source;
    if (!pp_setup_checks(&self->token.setup) && access(source.path, R_OK) != 0)
        return pp_complain("cannot read the token's scenario file %s: %s", source.path,
                           strerror(errno));
    source.path = pp_copy(source.path);
    self->plan.sources = (pp_sources){.items = pp_allocate(1, sizeof source), .count = 1};
    self->plan.sources.items[0] = source;
    if (!pp_plan_list(&self->plan, &self->token.setup, &(pp_selection){0}))
        return false;
    for (size_t i = 0; i < self->plan.case_count && !self->planned; i++) {
        if (self->plan.cases[i]->error || self->plan.cases[i]->name_hash == self->token.name_hash)
            self->planned = self->plan.cases[i];
    }
    if (self->planned)
        return true;
    if (pp_setup_checks(&self->token.setup))
        return pp_complain("%s no longer has the token's test", self->token.setup.backend);
    if (!self->token.name_hash)
        return pp_complain("%s loads now, so there is nothing to replay", source.path);
    return pp_complain("%s no longer declares the token's case: its name or matrix has changed",
                       source.path);
}

static pp_task task_of(const replay *self) {
    pp_task task = pp_plan_task(self->planned, &self->token.setup, self->token.round);
    /* A failure that names no trial may have come from any part of the case. */
    if (*self->token.trial) {
        task.request.kind = PP_REQUEST_REPLAY;
        task.replay = self->token.trial;
    }
    return task;
}

/* Returns the path of gdb's commands, which must be a file because some have several lines. The
 * scheduler raises signals to see into code that is not instrumented: SIGTRAP from a timer, or
 * after each instruction. A finding's own comes from tkill. */
static const char *write_script(void) {
    static const char script[] =
#ifdef __x86_64__
        "pipe handle SIGSYS SIGILL nostop noprint pass | true\n"
        "catch signal SIGTRAP\n"
        "condition $bpnum $_siginfo.si_code == -2 || $_siginfo.si_code == 2 && $eflags & 0x100\n"
        "commands\nsilent\nsignal SIGTRAP\nend\n"
        "catch signal SIGTRAP\n"
        "condition $bpnum $_siginfo.si_code == -6\n"
#endif
        "run\n";
    static char path[32];
    int file = memfd_create("commands", 0);
    dprintf(file, "%s", script);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return path;
}

static pp_exit_code become_gdb(const replay *self) {
    /* A person at the prompt takes longer than any timeout. */
    const int timeout = 86400;
    const char *const start[] = {"gdb", "-q",           "-iex",  "set debuginfod enabled off",
                                 "-x",  write_script(), "--args"};
    pp_task task = task_of(self);
    char *numbers =
        pp_format("%" PRIu64 " %" PRIu64 " %d", task.request.index, task.request.seed, timeout);
    char **worker = pp_setup_worker_arguments(
        &self->token.setup, (const char *[]){numbers, task.file, self->token.trial});
    pp_words command = {0};
    for (size_t i = 0; i < sizeof start / sizeof *start; i++)
        pp_words_add(&command, start[i]);
    for (char **argument = worker; *argument; argument++)
        pp_words_add(&command, *argument);
    pp_words_add(&command, NULL);
    printf("%s: gdb stops at the failure. If it hangs instead, press Ctrl-C\n", self->planned->id);
    fflush(stdout);
    signal(SIGPIPE, SIG_DFL);
    execvp(start[0], (char **)command.items);
    pp_complain("cannot start gdb: %s", strerror(errno));
    free(command.items);
    free(worker);
    free(numbers);
    return PP_EXIT_USAGE;
}

static void case_ended(void *context, const pp_job *job) {
    replay *self = context;
    pp_result_add_run(self->result, job->setup, self->planned, job);
}

/* The failure was asked for by name, so a SHOULD clause counts like any other. */
static pp_exit_code show(json_t *result) {
    pp_case_status status = pp_result_judge(result, NULL);
    json_t *clauses = pp_header_clauses();
    pp_console_replayed(result, clauses);
    json_decref(clauses);
    if (status == PP_CASE_PASS)
        puts("It did not fail this time. Either the code has changed, or the failure depends on "
             "timing that was not controlled: try `poolproof run --repeat`.");
    size_t tallies[PP_TALLY_COUNT] = {0};
    tallies[pp_case_status_tally(status, status == PP_CASE_WARN)]++;
    pp_console_counts(tallies);
    switch (status) {
    case PP_CASE_PASS:
        return PP_EXIT_OK;
    case PP_CASE_SKIP:
        return PP_EXIT_USAGE;
    case PP_CASE_INCONCLUSIVE:
    case PP_CASE_NOT_RUN:
        return PP_EXIT_INCOMPLETE;
    default:
        return PP_EXIT_FAILED;
    }
}

static pp_exit_code run_again(replay *self) {
    pp_task task = task_of(self);
    self->result = pp_result_new(self->planned);
    if (self->planned->error)
        pp_result_add_run(self->result, &self->token.setup, self->planned, NULL);
    else if (!pp_crew_run_one(&self->token.setup, &task, case_ended, self))
        return PP_EXIT_INCOMPLETE;
    return show(self->result);
}

pp_exit_code pp_replay(const char *token, bool in_gdb) {
    replay self = {0};
    pp_exit_code code;
    pp_crew_catch_signals();
    if (pp_token_decode(&self.token, token) && check_setup(&self.token.setup) && find_case(&self))
        code = in_gdb && !self.planned->error ? become_gdb(&self) : run_again(&self);
    else
        code = pp_crew_interrupted() ? PP_EXIT_INCOMPLETE : PP_EXIT_USAGE;
    json_decref(self.result);
    pp_plan_free(&self.plan);
    pp_token_free(&self.token);
    return code;
}
