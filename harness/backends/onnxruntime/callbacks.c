#include "callbacks.h"

#if ORT_API_VERSION >= 25

#include <pthread.h>

static const OrtThreadPoolCallbacksConfig no_callbacks = {.version = ORT_API_VERSION};
static bool available;

bool ort_has_callbacks(void) {
    OrtEnv *environment = NULL;
    OrtStatus *status = ort_environment_reference(&environment);
    THEN(status, ort->SetPerSessionThreadPoolCallbacks(environment, &no_callbacks));
    available = !status;
    ort->ReleaseStatus(status);
    ort->ReleaseEnv(environment);
    return available;
}

static OrtThreadPoolCallbacksConfig translate(const pp_backend_work_callbacks *callbacks) {
    uint32_t unknown = callbacks->version ? UINT32_MAX : 0;
    return (OrtThreadPoolCallbacksConfig){
        .version = callbacks->version == PP_BACKEND_CALLBACKS_VERSION ? ORT_API_VERSION : unknown,
        .on_enqueue = callbacks->on_enqueue,
        .on_start_work = callbacks->on_start,
        .on_stop_work = callbacks->on_stop,
        .on_abandon = callbacks->on_abandon,
        .user_context = callbacks->context,
    };
}

OrtStatus *ort_model_open_with_callbacks(OrtEnv *environment, OrtSessionOptions *options,
                                         const pp_backend_work_callbacks *callbacks,
                                         ort_model **model) {
    /* The library keeps callbacks in the environment, for whichever session is made next. So a user
     * who gives each session its own has to make the two calls one step. */
    static pthread_mutex_t one_step = PTHREAD_MUTEX_INITIALIZER;
    if (!available)
        return ort_model_open(environment, options, model);
    OrtThreadPoolCallbacksConfig config = callbacks ? translate(callbacks) : no_callbacks;
    pthread_mutex_lock(&one_step);
    OrtStatus *status = ort->SetPerSessionThreadPoolCallbacks(environment, &config);
    THEN(status, ort_model_open(environment, options, model));
    pthread_mutex_unlock(&one_step);
    return status;
}

#else

bool ort_has_callbacks(void) {
    return false;
}

OrtStatus *ort_model_open_with_callbacks(OrtEnv *environment, OrtSessionOptions *options,
                                         const pp_backend_work_callbacks *callbacks,
                                         ort_model **model) {
    (void)callbacks;
    return ort_model_open(environment, options, model);
}

#endif
