#include "thread_pool.h"

#include "session.h"

static pp_backend_status create(const pp_backend_pool_options *options, void **pool) {
    const pp_backend_threading threading = {sizeof threading, options, 1};
    const pp_backend_session_options own = {.size = sizeof own, .own_pools = &threading};
    OrtEnv *environment = NULL;
    OrtStatus *status = ort_environment_reference(&environment);
    THEN(status, ort_session_open(environment, &own, (ort_model **)pool));
    if (status)
        ort->ReleaseEnv(environment);
    return ort_status(status);
}

static pp_backend_status destroy(void *pool) {
    OrtEnv *environment = ((ort_model *)pool)->environment;
    ort_model_close(pool);
    ort->ReleaseEnv(environment);
    return PP_BACKEND_OK;
}

static const char *const capabilities[] = {
    "thread_pool.caller",   "thread_pool.spin",    "thread_pool.affinity",
    "thread_pool.denormal", "thread_pool.manager", NULL,
};

static const pp_backend_bound bounds[] = {{"thread_pool.queue_length", 1024}, {NULL, 0}};

const pp_backend_thread_pool ort_thread_pool = {
    .component = {sizeof ort_thread_pool, capabilities, bounds},
    .create = create,
    .destroy = destroy,
    .parallel_for = ort_model_parallel_for,
    .submit = ort_model_submit,
};
