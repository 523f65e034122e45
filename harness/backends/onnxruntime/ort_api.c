#include "ort_api.h"

#include <string.h>

const OrtApi *ort;
const pp_backend_host *ort_host;

pp_backend_status ort_status(OrtStatus *status) {
    if (!status)
        return PP_BACKEND_OK;
    if (status == ORT_NO_MEMORY)
        return PP_BACKEND_NO_MEMORY;
    OrtErrorCode code = ort->GetErrorCode(status);
    /* The library has no code for a lack of memory, and passes on the exception's text. */
    bool no_memory = strstr(ort->GetErrorMessage(status), "bad_alloc");
    ort_host->explain(ort->GetErrorMessage(status));
    ort->ReleaseStatus(status);
    switch (code) {
    case ORT_INVALID_ARGUMENT:
        return PP_BACKEND_INVALID;
    case ORT_NOT_IMPLEMENTED:
        return PP_BACKEND_UNSUPPORTED;
    default:
        return no_memory ? PP_BACKEND_NO_MEMORY : PP_BACKEND_FAILED;
    }
}

OrtStatus *ort_environment_reference(OrtEnv **environment) {
    return ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "poolproof", environment);
}

/* A process's first environment registers the schema of every ONNX operator, which takes over
 * 100,000 allocations and has nothing to do with pools. Doing that as the library loads lets a
 * fault sweep spend its time on the pools. No session is made, and no thread. */
__attribute__((constructor)) static void register_schemas(void) {
    OrtEnv *environment = NULL;
    ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    if (!ort)
        return;
    ort->ReleaseStatus(ort_environment_reference(&environment));
    ort->ReleaseEnv(environment);
}
