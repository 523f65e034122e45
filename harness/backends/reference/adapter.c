#include "adapter.h"

pp_backend_status reference_status(pp_status status) {
    static const pp_backend_status statuses[] = {
        [PP_OK] = PP_BACKEND_OK,
        [PP_INVALID] = PP_BACKEND_INVALID,
        [PP_NO_MEMORY] = PP_BACKEND_NO_MEMORY,
        [PP_EXHAUSTED] = PP_BACKEND_EXHAUSTED,
        [PP_BUSY] = PP_BACKEND_BUSY,
        [PP_UNSUPPORTED] = PP_BACKEND_UNSUPPORTED,
        [PP_DRIVER] = PP_BACKEND_DRIVER,
        [PP_FAILED] = PP_BACKEND_FAILED,
    };
    return statuses[status];
}

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static const pp_backend reference = {
        .size = sizeof reference,
        .version = PP_BACKEND_VERSION,
        .name = "reference",
        .thread_pool = &reference_thread_pool,
        .session = &reference_session,
        .cache = &reference_cache,
        .stream_pool = &reference_stream_pool,
        .event_pool = &reference_event_pool,
    };
    (void)host;
    *backend = &reference;
    return PP_BACKEND_OK;
}
