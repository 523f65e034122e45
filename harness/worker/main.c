/* poolproof-worker: the fork server. It does all that the supervisor must not, since a scenario
 * file or a backend may hang, crash or exit at any point. It holds as little as it can, because
 * every case pays for a copy of it. */
#include "contract/contract.h"
#include "loader/loader.h"
#include "lua/script.h"
#include "probe/crash.h"
#include "probe/shm_watch.h"
#include "text/name_hash.h"
#include "trial/loaded_files.h"
#include "worker/afresh.h"
#include "worker/describe.h"
#include "worker/precedence.h"
#include "worker/protocol.h"
#include "worker/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mman.h>
#include <locale.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

typedef struct server {
    const char *backend;
    const char *const *options;
    unsigned long flags;
    pp_script_settings settings;
    pp_outcome *outcome;
    bool backend_loaded, is_afresh;
    char *path; /* of the script, which borrows it */
    pp_script *script;
    char *error; /* of the latest load */
} server;

static void unload_script(server *state) {
    /* Fewer cases than this leave too little free memory behind to slow a fork. */
    const size_t many = 256;
    if (state->script) {
        bool large = pp_script_case_count(state->script) >= many;
        pp_script_free(state->script);
        if (large)
            malloc_trim(0);
    }
    free(state->path);
    state->script = NULL;
    state->path = NULL;
    /* This is the one setting of the process that a file's top level can change. */
    setlocale(LC_ALL, "C");
}

/* Like the others here, returns null or what is wrong. */
static const char *load_script(server *state, const char *path) {
    unload_script(state);
    free(state->error);
    state->error = NULL;
    state->path = strdup(path);
    if (!state->path)
        return strerror(errno);
    state->script = pp_script_load(state->path, &state->settings, &state->error);
    return state->script ? NULL : state->error;
}

/* A fork copies an entry for every page, so each of a file's 100,000 scenarios would pay for all
 * the others. A huge page takes one entry for 512. A kernel that cannot do this is only slower. */
static void use_huge_pages(void) {
#ifdef MADV_COLLAPSE
    const size_t worthwhile = 4 << 20;
    size_t page = (size_t)getpagesize(), size = mallinfo2().arena / page * page;
    uintptr_t end = (uintptr_t)sbrk(0) / page * page;
    if (size >= worthwhile && size < end)
        madvise((void *)(end - size), size, MADV_COLLAPSE);
#endif
}

/* The tables of a very large file would each be mapped apart, out of the huge pages' reach. Setting
 * this stops malloc from tuning itself, so other files' cases keep the defaults. */
static const char *load_for_forking(server *state, const char *path, uint64_t case_count) {
    const uint64_t very_many = 8192;
    const int usual_mappings = 65536;
    if (case_count >= very_many)
        mallopt(M_MMAP_MAX, 0);
    const char *problem = load_script(state, path);
    if (case_count >= very_many)
        mallopt(M_MMAP_MAX, usual_mappings);
    use_huge_pages();
    return problem;
}

static const char *load_backend(server *state) {
    const char *problem =
        state->backend_loaded ? NULL : pp_loader_load(state->backend, state->options);
    state->backend_loaded = !problem;
    return problem;
}

static const char *load_backend_early(server *state) {
    return state->flags & PP_FLAG_LOAD_IN_CASE ? NULL : load_backend(state);
}

/* In a case's process. */
static void end_case_on(const char *problem) {
    if (problem) {
        pp_finding_begin(PP_FINDING_ERROR, NULL, NULL, "%s", problem);
        pp_finding_end();
    }
}

static void load_backend_in_trial(void *state) {
    end_case_on(load_backend(state));
}

static _Noreturn void run_here(server *state, size_t index, pp_case_plan plan) {
    if (!state->is_afresh && !(plan.replay && *plan.replay))
        pp_afresh_allow(state->path, index, &plan, plan.trap ? -1 : PP_WORKER_OUTCOME);
    plan.load = state->backend_loaded ? NULL : load_backend_in_trial;
    plan.load_context = state;
    plan.no_explore = plan.no_scheduler = state->flags & PP_FLAG_NO_SCHEDULER;
    plan.no_memory_model = state->flags & PP_FLAG_NO_MEMORY_MODEL;
    pp_script_run(state->script, index, plan, state->outcome);
}

static bool still_declared(pp_script *script, const pp_request *request) {
    if (!script || request->index >= pp_script_case_count(script))
        return false;
    pp_script_case found = pp_script_describe(script, request->index);
    return pp_name_hash(found.name, found.name_length) == request->name_hash;
}

static _Noreturn void be_case(server *state, const pp_request *request, const char *text) {
    pp_finding_attach(&state->outcome->findings[0]);
    if (request->kind == PP_REQUEST_LOAD_AND_RUN)
        end_case_on(load_script(state, text));
    if (!still_declared(state->script, request))
        end_case_on("the file no longer declares this case: it was edited during the run, or its "
                    "scenarios depend on something other than the seed");
    run_here(state, request->index,
             (pp_case_plan){.seed = request->seed,
                            .timeout = request->timeout,
                            .replay = request->kind == PP_REQUEST_REPLAY ? text : NULL});
}

/* Each page that this process writes between two forks costs it a fault, so all that can be is left
 * to the child. */
static void run_case(server *state, const pp_request *request, const char *text, pp_reply *reply) {
    pp_time_limit_renew(&state->outcome->limit, request->first_timeout);
    uint64_t files = pp_shm_mark();
    pid_t child = pp_watch_fork();
    if (child < 0) {
        pp_finding_set(&state->outcome->findings[0], PP_FINDING_NOT_RUN,
                       "cannot start the case's process: %s", strerror(errno));
        return;
    }
    if (child == 0)
        be_case(state, request, text);
    *reply = pp_watch_wait(child, state->outcome);
    pp_shm_remove_since(files);
}

static const char *list_cases(server *state, const char *path, FILE *payload) {
    const char *problem = load_script(state, path);
    if (!problem)
        pp_describe_cases(payload, state->script);
    /* Its finalisers run now, while any harm that they do is still charged to this file. */
    unload_script(state);
    return problem;
}

static bool send_reply(pp_reply reply, const char *problem, const char *payload) {
    pp_loaded_note_libraries();
    reply.refused = problem;
    if (problem)
        reply.length = strlen(problem);
    return pp_protocol_send(PP_WORKER_SOCKET, &reply, sizeof reply) &&
           pp_protocol_send(PP_WORKER_SOCKET, problem ? problem : payload, reply.length);
}

static bool describe(server *state, pp_request_kind kind, const char *text) {
    char *bytes = NULL;
    size_t length = 0;
    FILE *payload = open_memstream(&bytes, &length);
    if (!payload)
        return false;
    const char *problem = NULL;
    if (kind == PP_REQUEST_INSPECT)
        problem = pp_describe_backend(payload, state->backend, state->options);
    else if (kind == PP_REQUEST_DRIVERS)
        pp_describe_drivers(payload);
    else
        problem = list_cases(state, text, payload);
    bool whole = !ferror(payload);
    bool sent =
        fclose(payload) == 0 && whole && send_reply((pp_reply){.length = length}, problem, bytes);
    free(bytes);
    return sent;
}

/* Returns whether the reply was sent. */
static bool answer(server *state, const pp_request *request, const char *text) {
    pp_reply reply = {0};
    const char *problem;
    switch (request->kind) {
    case PP_REQUEST_LOAD:
        if (!(problem = load_backend_early(state)))
            problem = load_for_forking(state, text, request->file_cases);
        break;
    case PP_REQUEST_LOAD_AND_RUN:
    case PP_REQUEST_RUN:
    case PP_REQUEST_REPLAY:
        if (request->kind == PP_REQUEST_LOAD_AND_RUN && state->path)
            unload_script(state);
        if (request->kind == PP_REQUEST_LOAD_AND_RUN)
            pp_script_prepare();
        if (!(problem = load_backend_early(state)))
            run_case(state, request, text, &reply);
        break;
    default:
        return describe(state, (pp_request_kind)request->kind, text);
    }
    return send_reply(reply, problem, NULL);
}

static bool serve_one(server *state, const char *fatal) {
    pp_request request;
    char text[PP_REQUEST_LONGEST_TEXT + 1];
    if (!pp_protocol_receive_request(&request, text))
        return false;
    return fatal ? send_reply((pp_reply){0}, fatal, NULL) : answer(state, &request, text);
}

static pp_outcome *map_outcome(int descriptor) {
    int flags = MAP_SHARED | (descriptor < 0 ? MAP_ANONYMOUS : 0);
    void *memory = mmap(NULL, sizeof(pp_outcome), PROT_READ | PROT_WRITE, flags, descriptor, 0);
    if (memory == MAP_FAILED) {
        fputs("poolproof-worker is started by poolproof, not by hand\n", stderr);
        exit(2);
    }
    return memory;
}

static void attach_outcome(server *state, int descriptor) {
    state->outcome = map_outcome(descriptor);
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    pp_loaded_attach(state->outcome);
    pp_shm_watch(&state->outcome->shm_files);
}

static _Noreturn void serve(server *state) {
    attach_outcome(state, PP_WORKER_OUTCOME);
    fcntl(PP_WORKER_SOCKET, F_SETFD, FD_CLOEXEC);
    pp_watch_install();
    /* This installs the handlers once, rather than in every case. */
    pp_finding_attach(&state->outcome->findings[0]);
    pp_finding_allow_exit();
    const char *fatal = pp_contract_load(state->settings.suite);
    while (serve_one(state, fatal))
        continue;
    pp_watch_quit();
}

/* For a debugger, or for a case that has started afresh. */
static int run_alone(server *state, char **argv) {
    char *rest = argv[PP_WORKER_DEBUG];
    size_t index = strtoull(rest, &rest, 10);
    pp_case_plan plan = {.seed = strtoull(rest, &rest, 10)};
    plan.timeout = strtod(rest, &rest);
    state->is_afresh = *rest;
    plan.trap = !state->is_afresh || strtol(rest, NULL, 10) < 0;
    if (plan.trap) {
        state->outcome = map_outcome(-1);
        plan.replay = argv[PP_WORKER_DEBUG_REPLAY];
    } else {
        attach_outcome(state, PP_WORKER_OUTCOME);
        pp_finding_attach(&state->outcome->findings[0]);
    }
    const char *problem = pp_contract_load(state->settings.suite);
    if (problem || (problem = load_backend_early(state)) ||
        (problem = load_script(state, argv[PP_WORKER_DEBUG_FILE]))) {
        if (!plan.trap)
            end_case_on(problem);
        fprintf(stderr, "%s\n", problem);
        return 2;
    }
    run_here(state, index, plan);
}

int main(int argc, char **argv) {
    /* Static, so that a leak checker finds what it points to. */
    static server state;
    if (argc < PP_WORKER_OPTIONS) {
        fputs("poolproof-worker is started by poolproof, not by hand\n", stderr);
        return 2;
    }
    pp_precedence_secure(argv);
    pp_afresh_prepare(argv);
    /* Threads inherit this name, and the kernel would cut the program's own short. */
    prctl(PR_SET_NAME, "poolproof-job");
    /* Nothing may wait in a buffer when a case crashes, or be copied by a fork. */
    setvbuf(stdout, NULL, _IONBF, 0);
    state.backend = argv[PP_WORKER_BACKEND];
    state.options = (const char *const *)argv + PP_WORKER_OPTIONS;
    state.flags = strtoul(argv[PP_WORKER_FLAGS], NULL, 10);
    state.settings = (pp_script_settings){
        .suite = argv[PP_WORKER_SUITE],
        .corpus = argv[PP_WORKER_CORPUS],
        .start_afresh = pp_afresh_start,
        .no_shrink = state.flags & PP_FLAG_NO_SHRINK,
        .no_sweep = state.flags & PP_FLAG_NO_SWEEP,
        .seed = strtoull(argv[PP_WORKER_SEED], NULL, 10),
        .profile = state.flags & PP_FLAG_NIGHTLY ? PP_PROFILE_NIGHTLY : PP_PROFILE_QUICK,
        .system_driver = state.flags & PP_FLAG_SYSTEM_DRIVER,
    };
    if (*argv[PP_WORKER_DEBUG])
        return run_alone(&state, argv);
    serve(&state);
}
