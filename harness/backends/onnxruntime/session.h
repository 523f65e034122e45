/* The environment with its global pools, and sessions. No call sends work to the inter-op pool:
 * the library alone decides what runs there. */
#ifndef POOLPROOF_ONNXRUNTIME_SESSION_H
#define POOLPROOF_ONNXRUNTIME_SESSION_H

#include "model.h"

const pp_backend_session *ort_session_table(void);

/* Opens a session as `options` say. After an error there is nothing to close. */
OrtStatus *ort_session_open(OrtEnv *environment, const pp_backend_session_options *options,
                            ort_model **model);

#endif
