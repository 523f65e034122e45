/* The library's pools have no API of their own, so work reaches them through a session whose model
 * is one custom operator. */
#ifndef POOLPROOF_ONNXRUNTIME_MODEL_H
#define POOLPROOF_ONNXRUNTIME_MODEL_H

#include "ort_api.h"

/* A session of the model. */
typedef struct ort_model {
    OrtEnv *environment; /* not owned */
    OrtCustomOpDomain *domain;
    OrtMemoryInfo *memory;
    OrtSession *session;
} ort_model;

/* Adds the operator to `options`, and opens a session. After an error there is nothing to close. */
OrtStatus *ort_model_open(OrtEnv *environment, OrtSessionOptions *options, ort_model **model);
void ort_model_close(ort_model *model);
pp_backend_status ort_model_parallel_for(void *model, size_t count, pp_backend_loop_body body,
                                         void *context);
pp_backend_status ort_model_submit(void *model, pp_backend_task task, void *context);

#endif
