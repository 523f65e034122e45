/* The reference, with its default options. The variants "session" and "callbacks" run loops in a
 * session: without work callbacks, and with empty ones. */
#include "library.h"

#include <poolproof/session.h>
#include <string.h>

static pp_thread_pool *pool;
static pp_environment *environment;
static pp_session_options session_options;

static void loop(size_t count, pp_item item, void *context) {
    pp_bench_check(pp_thread_pool_parallel_for(pool, count, item, context) == PP_OK, "a loop");
}

static void submit(pp_task task, void *context) {
    pp_bench_check(pp_thread_pool_submit(pool, task, context) == PP_OK, "a task to be taken");
}

static void branch(pp_task task, void *left, void *right) {
    submit(task, left);
    submit(task, right);
}

static void with_tasks(pp_task produce, void *context) {
    produce(context);
    pp_bench_check(pp_thread_pool_wait(pool) == PP_OK, "the tasks to end");
}

/* A session for each thread that starts a loop, so those must not nest. */
static void loop_in_session(size_t count, pp_item item, void *context) {
    static _Thread_local pp_session *session;
    if (!session)
        pp_bench_check(pp_session_create(environment, &session_options, &session) == PP_OK,
                       "a session");
    pp_bench_check(pp_session_parallel_for(session, PP_INTRA_OP, count, item, context) == PP_OK,
                   "a loop");
}

static void *give_token(void *context) {
    return context;
}

static void take_token(void *context, void *token) {
    (void)context;
    (void)token;
}

static pp_library start_session(unsigned threads, const pp_work_callbacks *callbacks) {
    pp_threading_options threading = {.intra_op.threads = threads, .inter_op.threads = 1};
    pp_bench_check(pp_environment_create(&threading, &environment) == PP_OK, "an environment");
    session_options.callbacks = callbacks;
    return (pp_library){.loop = loop_in_session};
}

pp_library pp_library_start(const pp_setting *setting) {
    static const pp_work_callbacks empty = {.version = PP_WORK_CALLBACKS_VERSION,
                                            .on_enqueue = give_token,
                                            .on_start = take_token,
                                            .on_stop = take_token,
                                            .on_abandon = take_token,
                                            .context = &environment};
    if (strcmp(setting->variant, "session") == 0)
        return start_session(setting->threads, NULL);
    if (strcmp(setting->variant, "callbacks") == 0)
        return start_session(setting->threads, &empty);
    pp_thread_pool_options options = {.threads = setting->threads};
    pp_bench_check(pp_thread_pool_create(&options, &pool) == PP_OK, "a pool");
    return (pp_library){loop, with_tasks, submit, branch};
}
