/* ONNX Runtime's adapter. Its pools have no API of their own, so work reaches them through a
 * session whose model is one custom operator. */
#ifndef POOLPROOF_ONNXRUNTIME_ADAPTER_H
#define POOLPROOF_ONNXRUNTIME_ADAPTER_H

#include <onnxruntime_c_api.h>
#include <poolproof/backend.h>

extern const OrtApi *ort;

/* The adapter's own lack of memory. The library's CreateStatus would fail too, and mean success. */
#define ORT_NO_MEMORY ((OrtStatus *)&ort)

/* Translates and releases `status`, which is null for success. */
pp_backend_status ort_status(OrtStatus *status);

/* Evaluates a call that returns an OrtStatus into `status`, unless that holds an error already. */
#define THEN(status, call) ((status) = (status) ? (status) : (call))

extern const pp_backend_thread_pool ort_thread_pool;
const pp_backend_session *ort_session_table(void);

/* Takes a reference to the process's one environment, made with no global pools if there is none.
 */
OrtStatus *ort_environment_reference(OrtEnv **environment);

/* A session of the model. */
typedef struct ort_model {
    OrtEnv *environment; /* not owned */
    OrtCustomOpDomain *domain;
    OrtMemoryInfo *memory;
    OrtSession *session;
} ort_model;

/* Opens a session as `options` say. After an error there is nothing to close. */
OrtStatus *ort_session_open(OrtEnv *environment, const pp_backend_session_options *options,
                            ort_model **model);

/* The same from the library's own options, to which it adds the operator. */
OrtStatus *ort_model_open(OrtEnv *environment, OrtSessionOptions *options, ort_model **model);
void ort_model_close(ort_model *model);
pp_backend_status ort_model_parallel_for(void *model, size_t count, pp_backend_loop_body body,
                                         void *context);
pp_backend_status ort_model_submit(void *model, pp_backend_task task, void *context);

/* Whether the library was built with work callbacks. */
bool ort_has_callbacks(void);

/* As ort_model_open, for a session that has `callbacks`, which may be null. */
OrtStatus *ort_model_open_with_callbacks(OrtEnv *environment, OrtSessionOptions *options,
                                         const pp_backend_work_callbacks *callbacks,
                                         ort_model **model);

#endif
