/* The library's table of functions, its errors and its one environment. */
#ifndef POOLPROOF_ONNXRUNTIME_ORT_API_H
#define POOLPROOF_ONNXRUNTIME_ORT_API_H

#include <onnxruntime_c_api.h>
#include <poolproof/backend.h>

extern const OrtApi *ort; /* null if the library is older than its headers */
extern const pp_backend_host *ort_host;

/* The adapter's own lack of memory. The library's CreateStatus would fail too, and mean success. */
#define ORT_NO_MEMORY ((OrtStatus *)&ort)

/* Translates and releases `status`, which is null for success. */
pp_backend_status ort_status(OrtStatus *status);

/* Evaluates a call that returns an OrtStatus into `status`, unless that holds an error already. */
#define THEN(status, call) ((status) = (status) ? (status) : (call))

/* Takes a reference to the process's one environment, made with no global pools if there is none.
 */
OrtStatus *ort_environment_reference(OrtEnv **environment);

#endif
