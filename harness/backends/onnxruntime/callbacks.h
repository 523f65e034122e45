/* Work callbacks, which came in 1.25 for builds made with --enable_session_threadpool_callbacks. */
#ifndef POOLPROOF_ONNXRUNTIME_CALLBACKS_H
#define POOLPROOF_ONNXRUNTIME_CALLBACKS_H

#include "model.h"

/* Whether the library was built with work callbacks. */
bool ort_has_callbacks(void);

/* As ort_model_open, for a session that has `callbacks`, which may be null. */
OrtStatus *ort_model_open_with_callbacks(OrtEnv *environment, OrtSessionOptions *options,
                                         const pp_backend_work_callbacks *callbacks,
                                         ort_model **model);

#endif
