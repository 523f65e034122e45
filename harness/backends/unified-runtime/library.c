#include "library.h"

#include <stdio.h>

const pp_backend_host *unified_host;
ur_device_handle_t unified_devices[MOST_DEVICES];
uint32_t unified_device_count;

pp_backend_status unified_status(ur_result_t result) {
    if (result == UR_RESULT_SUCCESS)
        return PP_BACKEND_OK;
    char text[32];
    snprintf(text, sizeof text, "ur_result_t %d", result);
    unified_host->explain(text);
    switch (result) {
    case UR_RESULT_ERROR_OUT_OF_HOST_MEMORY:
        return PP_BACKEND_NO_MEMORY;
    case UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY:
    case UR_RESULT_ERROR_OUT_OF_RESOURCES:
        return PP_BACKEND_EXHAUSTED;
    case UR_RESULT_ERROR_UNSUPPORTED_FEATURE:
        return PP_BACKEND_UNSUPPORTED;
    default:
        return PP_BACKEND_DRIVER;
    }
}
