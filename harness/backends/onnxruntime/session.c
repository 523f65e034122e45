#include "session.h"

#include "callbacks.h"

#include <onnxruntime_session_options_config_keys.h>

/* The library's hooks differ from the interface's only in the type that a handle points to. */
#define CREATE_HOOK(pool) ((OrtCustomCreateThreadFn)(pool)->create_thread)
#define JOIN_HOOK(pool) ((OrtCustomJoinThreadFn)(pool)->join_thread)

static OrtStatus *describe_global_pools(OrtThreadingOptions *options,
                                        const pp_backend_threading *threading) {
    const pp_backend_pool_options *pool = threading->pool;
    OrtStatus *status = ort->SetGlobalIntraOpNumThreads(options, (int)pool->threads);
    THEN(status, ort->SetGlobalInterOpNumThreads(options, (int)threading->inter_op_threads));
    if (pool->spin != PP_BACKEND_SPIN_DEFAULT)
        THEN(status, ort->SetGlobalSpinControl(options, pool->spin == PP_BACKEND_SPIN_ON));
    if (pool->affinity)
        THEN(status, ort->SetGlobalIntraOpThreadAffinity(options, pool->affinity));
    if (pool->denormal_as_zero)
        THEN(status, ort->SetGlobalDenormalAsZero(options));
    THEN(status, ort->SetGlobalCustomCreateThreadFn(options, CREATE_HOOK(pool)));
    THEN(status, ort->SetGlobalCustomJoinThreadFn(options, JOIN_HOOK(pool)));
    return THEN(status, ort->SetGlobalCustomThreadCreationOptions(options, pool->manager));
}

static OrtStatus *describe_own_pools(OrtSessionOptions *options,
                                     const pp_backend_threading *threading) {
    const pp_backend_pool_options *pool = threading->pool;
    OrtStatus *status = ort->SetIntraOpNumThreads(options, (int)pool->threads);
    THEN(status, ort->SetInterOpNumThreads(options, (int)threading->inter_op_threads));
    if (pool->spin != PP_BACKEND_SPIN_DEFAULT)
        THEN(status,
             ort->AddSessionConfigEntry(options, kOrtSessionOptionsConfigAllowIntraOpSpinning,
                                        pool->spin == PP_BACKEND_SPIN_ON ? "1" : "0"));
    if (pool->affinity)
        THEN(status, ort->AddSessionConfigEntry(
                         options, kOrtSessionOptionsConfigIntraOpThreadAffinities, pool->affinity));
    if (pool->denormal_as_zero)
        THEN(status,
             ort->AddSessionConfigEntry(options, kOrtSessionOptionsConfigSetDenormalAsZero, "1"));
    THEN(status, ort->SessionOptionsSetCustomCreateThreadFn(options, CREATE_HOOK(pool)));
    THEN(status, ort->SessionOptionsSetCustomJoinThreadFn(options, JOIN_HOOK(pool)));
    return THEN(status, ort->SessionOptionsSetCustomThreadCreationOptions(options, pool->manager));
}

OrtStatus *ort_session_open(OrtEnv *environment, const pp_backend_session_options *options,
                            ort_model **model) {
    OrtSessionOptions *own = NULL;
    OrtStatus *status = ort->CreateSessionOptions(&own);
    THEN(status, ort->SetSessionGraphOptimizationLevel(own, ORT_DISABLE_ALL));
    THEN(status, options->own_pools ? describe_own_pools(own, options->own_pools)
                                    : ort->DisablePerSessionThreads(own));
    THEN(status, ort_model_open_with_callbacks(environment, own, options->callbacks, model));
    ort->ReleaseSessionOptions(own);
    return status;
}

static pp_backend_status create_environment(const pp_backend_threading *global_pools,
                                            void **environment) {
    OrtThreadingOptions *options = NULL;
    OrtStatus *status = ort->CreateThreadingOptions(&options);
    THEN(status, describe_global_pools(options, global_pools));
    THEN(status, ort->CreateEnvWithGlobalThreadPools(ORT_LOGGING_LEVEL_ERROR, "poolproof", options,
                                                     (OrtEnv **)environment));
    ort->ReleaseThreadingOptions(options);
    return ort_status(status);
}

static pp_backend_status retain_environment(void *environment, void **reference) {
    (void)environment;
    return ort_status(ort_environment_reference((OrtEnv **)reference));
}

static pp_backend_status release_environment(void *environment) {
    ort->ReleaseEnv(environment);
    return PP_BACKEND_OK;
}

static pp_backend_status create(void *environment, const pp_backend_session_options *options,
                                void **session) {
    return ort_status(ort_session_open(environment, options, (ort_model **)session));
}

static pp_backend_status release(void *session) {
    ort_model_close(session);
    return PP_BACKEND_OK;
}

static pp_backend_status parallel_for(void *session, pp_backend_lane lane, size_t count,
                                      pp_backend_loop_body body, void *context) {
    return lane == PP_BACKEND_INTRA_OP ? ort_model_parallel_for(session, count, body, context)
                                       : PP_BACKEND_UNSUPPORTED;
}

static pp_backend_status submit(void *session, pp_backend_lane lane, pp_backend_task task,
                                void *context) {
    return lane == PP_BACKEND_INTRA_OP ? ort_model_submit(session, task, context)
                                       : PP_BACKEND_UNSUPPORTED;
}

const pp_backend_session *ort_session_table(void) {
    static const char *capabilities[] = {"session.own_pools", NULL, NULL};
    static const pp_backend_session table = {
        .component = {sizeof table, capabilities, NULL},
        .create_environment = create_environment,
        .retain_environment = retain_environment,
        .release_environment = release_environment,
        .create = create,
        .release = release,
        .parallel_for = parallel_for,
        .submit = submit,
    };
    if (ort_has_callbacks())
        capabilities[1] = "session.callbacks";
    return &table;
}
