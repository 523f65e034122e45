/* `poolproof explore`: one case of the checker's, with a few lines in place of reports. */
#include "cli/check.h"
#include "cli/commands.h"
#include "reports/finding.h"
#include "reports/printable.h"
#include "runner/crew.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    USUAL_SCHEDULES = 10000
};

typedef struct exploring {
    const pp_options *options;
    bool started, ended;
    pp_exit_code code;
} exploring;

static volatile sig_atomic_t interrupted;

static void note_interruption(int number) {
    (void)number;
    interrupted = true;
}

static bool carry_on(void *unused) {
    (void)unused;
    return !interrupted;
}

static bool next_task(void *context, pp_task *task) {
    exploring *self = context;
    const pp_options *options = self->options;
    *task = (pp_task){.request = {.kind = options->replay ? PP_REQUEST_REPLAY : PP_REQUEST_RUN,
                                  .seed = options->run.setup.seed,
                                  .timeout = pp_setup_case_timeout(&options->run.setup, 0)},
                      .file = ".",
                      .replay = options->replay};
    bool first = !self->started;
    self->started = true;
    return first;
}

static void print_output(const pp_job *job, FILE *stream) {
    g_autofree char *text = pp_capture_text(&job->output);
    if (*text)
        fputs("  the end of its output:\n", stream);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && (rest || *line);)
        fprintf(stream, "    %s\n", line);
}

static void print_counts(const pp_options *options, const pp_outcome *outcome, bool failed) {
    uint64_t distinct = outcome ? outcome->distinct_schedules : 0;
    uint64_t schedules = outcome ? outcome->schedules : 0;
    uint32_t threads = outcome ? outcome->threads : 0;
    if (interrupted)
        puts("interrupted");
    if (!failed && !options->replay && schedules < options->schedules)
        printf("only %" PRIu64 " of %" PRIu64 " schedules were run\n", schedules,
               options->schedules);
    if (!options->replay)
        printf("seed %" PRIu64 ", ", options->run.setup.seed);
    printf("%" PRIu32 " thread%s, %" PRIu64 " distinct schedule%s, %s\n", threads,
           threads == 1 ? "" : "s", distinct, distinct == 1 ? "" : "s",
           outcome && outcome->instrumented ? "switching at calls and memory accesses"
                                            : "switching at calls only (not instrumented)");
    printf("%" PRIu64 " schedules, %d failed\n", schedules, failed);
}

static void report(void *context, const pp_job *job) {
    exploring *self = context;
    const pp_finding *finding = job->outcome->findings;
    const char *program = self->options->run.selection.paths.items[0];
    g_autofree char *problem = job->reply.refused ? pp_job_problem(job, program) : NULL;
    self->ended = true;
    if (problem || finding->kind == PP_FINDING_ERROR) {
        pp_complain("%.*s", (int)sizeof finding->message, problem ? problem : finding->message);
        print_output(job, stderr);
        self->code = PP_EXIT_USAGE;
        return;
    }
    bool failed = pp_finding_is_failure(finding->kind);
    bool found = finding->kind > PP_FINDING_SKIP || !job->outcome->finished;
    if (found)
        printf("%s %s\n", failed ? "FAIL" : "INCONCLUSIVE", program);
    if (finding->kind > PP_FINDING_SKIP) {
        pp_finding_print(stdout, finding);
        print_output(job, stdout);
    } else if (found) {
        g_autofree char *how = pp_describe_wait_status(job->reply.wait_status);
        printf("  the process that ran the schedules %s\n", how);
    }
    if (failed)
        printf("replay: %.*s\n", (int)sizeof finding->replay, finding->replay);
    print_counts(self->options, job->outcome, failed);
    self->code = failed ? PP_EXIT_FAILED : found || interrupted ? PP_EXIT_INCOMPLETE : PP_EXIT_OK;
}

pp_exit_code pp_explore_command(pp_options *options) {
    exploring self = {.options = options, .code = PP_EXIT_INCOMPLETE};
    options->schedules = options->schedules ? options->schedules : USUAL_SCHEDULES;
    pp_check_set_up(options);
    if (!pp_setup_prepare(&options->run.setup))
        return PP_EXIT_USAGE;
    struct sigaction action = {.sa_handler = note_interruption, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    pp_crew_run(&options->run.setup, 1,
                &(pp_crew_client){&self, next_task, report, carry_on, NULL});
    if (!self.ended)
        print_counts(options, NULL, false);
    g_autofree char *gtest_report = pp_check_gtest_report(options);
    if (self.code == PP_EXIT_FAILED && gtest_report &&
        g_file_test(gtest_report, G_FILE_TEST_IS_REGULAR))
        unlink(gtest_report);
    return self.code;
}
