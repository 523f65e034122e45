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
    ERROR(CUDA_ERROR_FILE_NOT_FOUND, "no such file"),
    ERROR(CUDA_ERROR_ILLEGAL_STATE, "not possible in the present state"),
    ERROR(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "the memory is registered already"),
    ERROR(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, "the memory is not registered"),
    ERROR(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "not permitted while a stream is being captured"),
    ERROR(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an earlier call invalidated the capture"),
    ERROR(CUDA_ERROR_STREAM_CAPTURE_MERGE, "it would merge two captures"),
    ERROR(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "the capture did not begin on this stream"),
    ERROR(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "the capture has work that was never joined"),
    ERROR(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "captured work would depend on work outside"),
    ERROR(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the legacy stream would depend on a capture"),
    ERROR(CUDA_ERROR_CAPTURED_EVENT, "the event was last recorded in a capture"),
    ERROR(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "the capture began on another thread"),
    ERROR(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE, "the graphs differ too much for an update"),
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
    *bytes = PP_CUDA_TOTAL_MEMORY;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(uuid);
    PP_CUDA_TRY(pp_cuda_check_device(device));
    *uuid = (CUuuid){"Poolproof"};
    uuid->bytes[sizeof uuid->bytes - 1] = (char)device;
    return CUDA_SUCCESS;
}
PP_CUDA_ALIAS(cuDeviceGetUuid, cuDeviceGetUuid_v2);

CUresult cuDeviceGetPCIBusId(char *text, int size, CUdevice device) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(text && size > 0);
    PP_CUDA_TRY(pp_cuda_check_device(device));
    snprintf(text, (size_t)size, "0000:%02X:00.0", device + 1);
    return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(can);
    PP_CUDA_TRY(pp_cuda_check_device(device));
    PP_CUDA_TRY(pp_cuda_check_device(peer));
    *can = false;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12090
/* The simulator logs nothing, so it has no callback to keep. */
CUresult cuLogsRegisterCallback(CUlogsCallback callback, void *argument,
                                CUlogsCallbackHandle *handle) {
    PP_CUDA_REQUIRE(callback);
    (void)argument;
    if (handle)
        *handle = (CUlogsCallbackHandle)&started;
    return CUDA_SUCCESS;
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle) {
    PP_CUDA_REQUIRE(handle);
    return CUDA_SUCCESS;
}
#endif

/* The real runtime asks for these tables as it starts, and so do cuBLAS and its kin. */
CUresult cuGetExportTable(const void **table, const CUuuid *id) {
    static _Atomic bool said;
    (void)id;
    PP_CUDA_REQUIRE(table);
    *table = NULL;
    return pp_cuda_refuse(&said, "cuGetExportTable (NVIDIA's own CUDA runtime calls it: if that is "
                                 "linked statically, build with nvcc -cudart shared)");
}

/* Any feature not listed is absent, which CUDA says with 0. */
static const int attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
    [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 9,
    [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = PP_CUDA_MULTIPROCESSORS,
    [CU_DEVICE_ATTRIBUTE_WARP_SIZE] = 32,
    [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = PP_CUDA_BLOCK_THREADS,
    [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X] = PP_CUDA_BLOCK_THREADS,
    [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y] = PP_CUDA_BLOCK_THREADS,
    [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z] = 64,
    [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X] = INT32_MAX,
    [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y] = UINT16_MAX,
    [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z] = UINT16_MAX,
    [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = PP_CUDA_MULTIPROCESSOR_THREADS,
    [CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR] = PP_CUDA_MULTIPROCESSOR_BLOCKS,
    [CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK] = 1 << 16,
    [CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR] = 1 << 16,
    [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] = PP_CUDA_SHARED_BYTES,
    [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = 227 << 10,
    [CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK] = 1 << 10,
    [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR] =
        PP_CUDA_MULTIPROCESSOR_SHARED_BYTES,
    [CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY] = 1 << 16,
    [CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE] = 32 << 20,
    [CU_DEVICE_ATTRIBUTE_MAX_PITCH] = INT32_MAX,
    [CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT] = 512,
    [CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT] = 32,
    [CU_DEVICE_ATTRIBUTE_CLOCK_RATE] = 1000000,
    [CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE] = 1000000,
    [CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH] = 4096,
    [CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS] = true,
    [CU_DEVICE_ATTRIBUTE_GPU_OVERLAP] = true,
    [CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT] = 1,
    [CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING] = true,
    [CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY] = true,
    [CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED] = true,
    [CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY] = true,
    [CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS] = true,
    [CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH] = true,
    [CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED] = true,
#if CUDA_VERSION >= 13000
    [CU_DEVICE_ATTRIBUTE_HOST_MEMORY_POOLS_SUPPORTED] = true,
#endif
};

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(value && attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
    PP_CUDA_TRY(pp_cuda_check_device(device));
    if (attribute == CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED)
        *value = pp_cuda_highest_priority() < 0;
    else
        *value = attribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID ? device + 1 : attributes[attribute];
    return CUDA_SUCCESS;
}
