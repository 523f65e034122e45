#include "drivers/cuda/simulated/face.h"

#include <stdio.h>

static bool started;

#define ERROR(name, text)                                                                          \
    { name, #name, text }

static const struct {
    CUresult code;
    const char *name, *text;
} errors[] = {
    ERROR(CUDA_SUCCESS, "no error"),
    ERROR(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
    ERROR(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    ERROR(CUDA_ERROR_NOT_INITIALIZED, "the driver has not been initialized"),
    ERROR(CUDA_ERROR_DEINITIALIZED, "the driver has shut down"),
    ERROR(CUDA_ERROR_DEVICE_UNAVAILABLE, "the device is busy"),
    ERROR(CUDA_ERROR_INVALID_DEVICE, "no such device"),
    ERROR(CUDA_ERROR_INVALID_CONTEXT, "invalid context"),
    ERROR(CUDA_ERROR_INVALID_HANDLE, "invalid handle"),
    ERROR(CUDA_ERROR_NOT_FOUND, "not found"),
    ERROR(CUDA_ERROR_NOT_READY, "not ready"),
    ERROR(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context has been destroyed"),
    ERROR(CUDA_ERROR_LAUNCH_FAILED, "a launch failed"),
    ERROR(CUDA_ERROR_NOT_SUPPORTED, "not supported"),
#if PP_CUDA_HAS_GREEN_CONTEXTS
    ERROR(CUDA_ERROR_INVALID_RESOURCE_TYPE, "invalid type of resource"),
    ERROR(CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION, "the resources do not suffice"),
#endif
};

CUresult pp_cuda_result(pp_sim_status status) {
    static const CUresult results[] = {
        [PP_SIM_OK] = CUDA_SUCCESS,
        [PP_SIM_NOT_READY] = CUDA_ERROR_NOT_READY,
        [PP_SIM_NO_MEMORY] = CUDA_ERROR_OUT_OF_MEMORY,
        [PP_SIM_LOST] = CUDA_ERROR_LAUNCH_FAILED,
        [PP_SIM_SHUT_DOWN] = CUDA_ERROR_DEINITIALIZED,
    };
    return results[status];
}

bool pp_cuda_is_started(void) {
    return started;
}

static CUresult explain(CUresult code, bool by_name, const char **words) {
    PP_CUDA_REQUIRE(words);
    *words = NULL;
    for (size_t index = 0; index < sizeof errors / sizeof *errors; index++)
        if (errors[index].code == code)
            *words = by_name ? errors[index].name : errors[index].text;
    return *words ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult code, const char **name) {
    return explain(code, true, name);
}

CUresult cuGetErrorString(CUresult code, const char **text) {
    return explain(code, false, text);
}

CUresult cuDriverGetVersion(int *version) {
    PP_CUDA_REQUIRE(version);
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
    PP_SIM_CALL(pp_cuda_result);
    PP_CUDA_REQUIRE(flags == 0);
    started = true;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(count);
    *count = (int)pp_sim_trait(PP_TRAIT_DEVICES);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(device);
    PP_CUDA_TRY(pp_cuda_check_device(ordinal));
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(name && size > 0);
    PP_CUDA_TRY(pp_cuda_check_device(device));
    snprintf(name, (size_t)size, "%s", PP_SIMULATOR_DEVICE_NAME);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(bytes);
    PP_CUDA_TRY(pp_cuda_check_device(device));
    *bytes = (size_t)4 << 30;
    return CUDA_SUCCESS;
}

/* Any feature not listed is absent, which CUDA says with 0. */
static int attribute_value(CUdevice_attribute attribute) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return PP_CUDA_MULTIPROCESSORS;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return 9;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
        return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return 1024;
    case CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED:
        return pp_cuda_highest_priority() < 0;
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
        return 1;
    default:
        return 0;
    }
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(value && attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
    PP_CUDA_TRY(pp_cuda_check_device(device));
    *value = attribute_value(attribute);
    return CUDA_SUCCESS;
}
