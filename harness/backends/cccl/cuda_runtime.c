/* The few calls of the CUDA runtime that CCCL's stream pools make, on top of the driver's API.
 * NVIDIA's own runtime needs private tables of the real driver, so it cannot use the simulator.
 *
 * Like that runtime, this works in whichever context is current, makes device 0's primary context
 * current if there is none, and holds each primary context that it has used for good. The two APIs
 * give the same numbers to the errors that can occur here. */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdatomic.h>
#include <stdint.h>

static _Atomic uint64_t devices_held;

static CUresult use_primary_context(int device) {
    CUcontext context;
    CUresult result = cuDevicePrimaryCtxRetain(&context, device);
    if (result != CUDA_SUCCESS)
        return result;
    /* Retaining again is also what revives a context after a reset. */
    uint64_t bit = UINT64_C(1) << device % 64;
    if (atomic_fetch_or(&devices_held, bit) & bit)
        cuDevicePrimaryCtxRelease(device);
    return cuCtxSetCurrent(context);
}

static CUresult use_some_context(void) {
    int device;
    unsigned long long id;
    CUresult result = (CUresult)cudaGetDevice(&device);
    if (result == CUDA_SUCCESS)
        result = cuCtxGetId(NULL, &id);
    if (result == CUDA_ERROR_INVALID_CONTEXT || result == CUDA_ERROR_CONTEXT_IS_DESTROYED)
        return use_primary_context(device);
    return result;
}

cudaError_t cudaGetDeviceCount(int *count) {
    CUresult result = cuInit(0);
    return (cudaError_t)(result == CUDA_SUCCESS ? cuDeviceGetCount(count) : result);
}

cudaError_t cudaGetDevice(int *device) {
    *device = 0;
    CUresult result = cuInit(0);
    if (result == CUDA_SUCCESS)
        result = cuCtxGetDevice(device);
    return result == CUDA_ERROR_INVALID_CONTEXT ? cudaSuccess : (cudaError_t)result;
}

cudaError_t cudaSetDevice(int device) {
    CUresult result = cuInit(0);
    return (cudaError_t)(result == CUDA_SUCCESS ? use_primary_context(device) : result);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
    return (cudaError_t)cuDeviceGetAttribute(value, (CUdevice_attribute)attribute, device);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
    CUresult result = use_some_context();
    return (cudaError_t)(result == CUDA_SUCCESS ? cuStreamCreate(stream, CU_STREAM_DEFAULT)
                                                : result);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return (cudaError_t)cuStreamDestroy(stream);
}

const char *cudaGetErrorName(cudaError_t error) {
    const char *name = NULL;
    cuGetErrorName((CUresult)error, &name);
    return name ? name : "unrecognized error code";
}

const char *cudaGetErrorString(cudaError_t error) {
    const char *text = NULL;
    cuGetErrorString((CUresult)error, &text);
    return text ? text : "unrecognized error code";
}
