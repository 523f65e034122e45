/* ONNX Runtime's adapter. */
#include "session.h"
#include "thread_pool.h"

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static pp_backend description = {
        .size = sizeof description,
        .version = PP_BACKEND_VERSION,
        .name = "onnxruntime",
        .thread_pool = &ort_thread_pool,
    };
    ort_host = host;
    if (!ort) {
        host->explain("the library is older than the headers that its adapter was built with");
        return PP_BACKEND_UNSUPPORTED;
    }
    description.library_version = OrtGetApiBase()->GetVersionString();
    description.session = ort_session_table();
    *backend = &description;
    return PP_BACKEND_OK;
}
