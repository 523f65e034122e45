/* poolproof-checker: the worker of `poolproof check`. To the supervisor, the user's tests are one
 * file that it lists, loads and runs. The file's name is the folder to work in. */
#include "check/ctest.h"
#include "check/gtest.h"
#include "check/phases.h"
#include "probe/fault.h"
#include "text/name_hash.h"
#include "trial/child.h"
#include "trial/loaded_files.h"
#include "worker/protocol.h"
#include "worker/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct checker {
    bool gtest;
    const char *ctest; /* a folder, or null */
    char **command;
    pp_check check;
    pp_case_plan plan;
    pp_outcome *outcome;
    GPtrArray *tests;
} checker;

static const char *value_of(const char *word, const char *option) {
    return g_str_has_prefix(word, option) ? word + strlen(option) : NULL;
}

static unsigned read_sweeps(const char *list) {
    g_auto(GStrv) names = g_strsplit(list, ",", 0);
    unsigned kinds = 0;
    for (pp_fault_kind kind = 0; kind < PP_FAULT_COUNT; kind++)
        kinds |= (unsigned)g_strv_contains((const char *const *)names, pp_fault_name(kind)) << kind;
    return kinds;
}

/* The supervisor has checked them. */
static void read_options(checker *self, char **words) {
    for (const char *value; *words && strcmp(*words, "--") != 0; words++) {
        if ((value = value_of(*words, PP_CHECK_CTEST)))
            self->ctest = value;
        else if ((value = value_of(*words, PP_CHECK_OWNER)))
            self->check.owner = value;
        else if ((value = value_of(*words, PP_CHECK_SWEEP)))
            self->plan.sweeps = read_sweeps(value);
        else if ((value = value_of(*words, PP_CHECK_SCHEDULES)))
            self->plan.schedules = g_ascii_strtoull(value, NULL, 10);
        self->gtest |= strcmp(*words, PP_CHECK_GTEST) == 0;
        self->check.short_form |= strcmp(*words, PP_CHECK_SHORT_FORM) == 0;
    }
    self->command = words + (*words != NULL);
}

static char *list_tests(checker *self) {
    if (self->ctest)
        return pp_ctest_list(self->ctest, self->command, self->tests);
    pp_test *only = g_new(pp_test, 1);
    *only = (pp_test){.name = g_strdup("main"),
                      .command = self->command,
                      .locks = UINT64_MAX,
                      .takes_input = true,
                      .selects_gtest = pp_gtest_is_selected(self->command)};
    g_ptr_array_add(self->tests, only);
    g_autofree char *path = pp_test_find_program(only);
    if (!path)
        return g_strdup_printf("%s cannot be run: %s", self->command[0], strerror(errno));
    pp_loaded_note(path);
    if (!self->gtest)
        return NULL;
    g_ptr_array_set_size(self->tests, 0);
    return pp_gtest_list(self->command, self->tests);
}

/* A token from another machine names a folder that is not here, and the working one stands in. */
static char *load(checker *self, const char *folder) {
    if (!self->tests->len && chdir(folder) != 0 && errno != ENOENT)
        return g_strdup_printf("cannot work in %s: %s", folder, strerror(errno));
    g_ptr_array_set_size(self->tests, 0);
    return list_tests(self);
}

static void describe(const pp_test *test, GString *payload) {
    pp_listed_case listed = {
        .name_length = strlen(test->name),
        .name_hash = pp_name_hash(test->name, strlen(test->name)),
        .tag_count = test->labels ? g_strv_length(test->labels) : 0,
        .locks = test->locks,
        .timeout = test->timeout,
    };
    g_string_append_len(payload, (const char *)&listed, sizeof listed);
    g_string_append(payload, test->name);
    for (uint32_t index = 0; index < listed.tag_count; index++)
        g_string_append_len(payload, test->labels[index], (gssize)strlen(test->labels[index]) + 1);
}

/* The short form asks for its one test without having seen its name. */
static const pp_test *find_test(const checker *self, const pp_request *request) {
    const pp_test *test =
        request->index < self->tests->len ? self->tests->pdata[request->index] : NULL;
    return test && (self->check.short_form ||
                    pp_name_hash(test->name, strlen(test->name)) == request->name_hash)
               ? test
               : NULL;
}

static pp_reply run_case(checker *self, const pp_request *request, const char *text) {
    pp_finding *finding = self->outcome->findings;
    pp_time_limit_renew(&self->outcome->limit, request->first_timeout);
    self->check.test = find_test(self, request);
    pp_case_plan plan = self->plan;
    plan.seed = request->seed;
    plan.timeout = request->timeout;
    plan.replay = request->kind == PP_REQUEST_REPLAY ? text : NULL;
    pid_t child = self->check.test ? pp_watch_fork() : -1;
    if (child == 0)
        pp_check_run(&self->check, plan, self->outcome);
    if (child > 0)
        return pp_watch_wait(child, self->outcome);
    if (self->check.test)
        pp_finding_set(finding, PP_FINDING_NOT_RUN, "cannot start the case's process: %s",
                       strerror(errno));
    else
        pp_finding_set(finding, PP_FINDING_ERROR, "the list of tests has changed during the run");
    return (pp_reply){0};
}

static bool serve_one(checker *self) {
    pp_request request;
    char text[PP_REQUEST_LONGEST_TEXT + 1];
    if (!pp_protocol_receive_request(&request, text))
        return false;
    bool runs = request.kind >= PP_REQUEST_RUN;
    pp_reply reply = runs ? run_case(self, &request, text) : (pp_reply){0};
    g_autofree char *problem = runs ? NULL : load(self, text);
    g_autoptr(GString) payload = g_string_new(problem);
    for (unsigned index = 0;
         request.kind == PP_REQUEST_LIST && !problem && index < self->tests->len; index++)
        describe(self->tests->pdata[index], payload);
    reply.refused = problem;
    reply.length = payload->len;
    return pp_protocol_send(PP_WORKER_SOCKET, &reply, sizeof reply) &&
           pp_protocol_send(PP_WORKER_SOCKET, payload->str, payload->len);
}

static _Noreturn void serve(checker *self) {
    close(PP_WORKER_OUTCOME);
    fcntl(PP_WORKER_SOCKET, F_SETFD, FD_CLOEXEC);
    pp_loaded_attach(self->outcome);
    pp_watch_install();
    while (serve_one(self))
        continue;
    pp_watch_quit();
}

/* This process becomes the program, in the debugger that started it. */
static int debug(checker *self, char **argv) {
    const char *problem = load(self, argv[PP_WORKER_DEBUG_FILE]);
    char *rest = argv[PP_WORKER_DEBUG];
    size_t index = strtoull(rest, &rest, 10);
    if (problem || index >= self->tests->len) {
        fprintf(stderr, "%s\n", problem ? problem : "the list of tests has changed");
        return 2;
    }
    self->check.test = self->tests->pdata[index];
    self->plan.seed = strtoull(rest, &rest, 10);
    self->plan.timeout = strtod(rest, NULL);
    self->plan.replay = argv[PP_WORKER_DEBUG_REPLAY];
    self->plan.trap = true;
    pp_check_run(&self->check, self->plan, self->outcome);
}

int main(int argc, char **argv) {
    bool debugs = argc > PP_WORKER_OPTIONS && *argv[PP_WORKER_DEBUG];
    checker self = {.check.owner = "", .tests = g_ptr_array_new()};
    self.outcome = mmap(NULL, sizeof(pp_outcome), PROT_READ | PROT_WRITE,
                        MAP_SHARED | (debugs ? MAP_ANONYMOUS : 0), PP_WORKER_OUTCOME, 0);
    if (argc <= PP_WORKER_OPTIONS || self.outcome == MAP_FAILED) {
        fputs("poolproof-checker is started by poolproof, not by hand\n", stderr);
        return 2;
    }
    unsigned long flags = strtoul(argv[PP_WORKER_FLAGS], NULL, 10);
    self.plan.profile = flags & PP_FLAG_NIGHTLY ? PP_PROFILE_NIGHTLY : PP_PROFILE_QUICK;
    self.plan.no_scheduler = flags & PP_FLAG_NO_SCHEDULER;
    self.plan.no_memory_model = flags & PP_FLAG_NO_MEMORY_MODEL;
    read_options(&self, argv + PP_WORKER_OPTIONS);
    /* A pipe can be read only once, for all the cases to come. */
    self.check.input = pp_child_share(sizeof(pp_input));
    *self.check.input = pp_input_open();
    if (debugs)
        return debug(&self, argv);
    serve(&self);
}
