#include "adapter.h"
#include "thread_pool.h"

#include <poolproof/session.h>

static pp_threading_options translate_threading(const pp_backend_threading *threading) {
    pp_threading_options options = {.intra_op = reference_pool_options(threading->pool)};
    options.inter_op = options.intra_op;
    options.inter_op.threads = threading->inter_op_threads;
    options.inter_op.affinity = NULL;
    return options;
}

static pp_work_callbacks translate_callbacks(const pp_backend_work_callbacks *callbacks) {
    return (pp_work_callbacks){
        .version = callbacks->version - PP_BACKEND_CALLBACKS_VERSION + PP_WORK_CALLBACKS_VERSION,
        .on_enqueue = callbacks->on_enqueue,
        .on_start = callbacks->on_start,
        .on_stop = callbacks->on_stop,
        .on_abandon = callbacks->on_abandon,
        .context = callbacks->context,
    };
}

static pp_lane translate_lane(pp_backend_lane lane) {
    return lane == PP_BACKEND_INTER_OP ? PP_INTER_OP : PP_INTRA_OP;
}

static pp_backend_status create_environment(const pp_backend_threading *global_pools,
                                            void **environment) {
    pp_threading_options options = translate_threading(global_pools);
    pp_environment *made = NULL;
    pp_status status = pp_environment_create(&options, &made);
    *environment = made;
    return reference_status(status);
}

static pp_backend_status retain_environment(void *environment, void **reference) {
    pp_environment_retain(environment);
    *reference = environment;
    return PP_BACKEND_OK;
}

static pp_backend_status release_environment(void *environment) {
    pp_environment_release(environment);
    return PP_BACKEND_OK;
}

static pp_backend_status create(void *environment, const pp_backend_session_options *options,
                                void **session) {
    pp_session_options translated = {0};
    pp_threading_options own_pools;
    pp_work_callbacks callbacks;
    if (options->own_pools) {
        own_pools = translate_threading(options->own_pools);
        translated.own_pools = &own_pools;
    }
    if (options->callbacks) {
        callbacks = translate_callbacks(options->callbacks);
        translated.callbacks = &callbacks;
    }
    pp_session *made = NULL;
    pp_status status = pp_session_create(environment, &translated, &made);
    *session = made;
    return reference_status(status);
}

static pp_backend_status release(void *session) {
    return reference_status(pp_session_release(session));
}

static pp_backend_status parallel_for(void *session, pp_backend_lane lane, size_t count,
                                      pp_backend_loop_body body, void *context) {
    return reference_status(
        pp_session_parallel_for(session, translate_lane(lane), count, body, context));
}

static pp_backend_status submit(void *session, pp_backend_lane lane, pp_backend_task task,
                                void *context) {
    return reference_status(pp_session_submit(session, translate_lane(lane), task, context));
}

static pp_backend_status wait_for_tasks(void *session) {
    return reference_status(pp_session_wait(session));
}

static const char *const capabilities[] = {
    "session.inter_op",          "session.own_pools", "session.callbacks",
    "session.holds_environment", "session.drains",    NULL,
};

const pp_backend_session reference_session = {
    .component = {sizeof reference_session, capabilities, NULL},
    .create_environment = create_environment,
    .retain_environment = retain_environment,
    .release_environment = release_environment,
    .create = create,
    .release = release,
    .parallel_for = parallel_for,
    .submit = submit,
    .wait = wait_for_tasks,
};
