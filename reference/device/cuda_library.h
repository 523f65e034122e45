/* libcuda.so.1, opened at run time so that the library also loads where there is no CUDA. */
#ifndef POOLPROOF_DEVICE_CUDA_LIBRARY_H
#define POOLPROOF_DEVICE_CUDA_LIBRARY_H

#include <cuda.h>
#include <stdbool.h>

/* Each function, with the symbol that every driver since CUDA 12.0 exports for it. Toolkit 13 maps
 * cuEventElapsedTime to a newer symbol of the same type, which older drivers lack. */
#define PP_CUDA_FUNCTIONS(FUNCTION)                                                                \
    FUNCTION(cuInit, "cuInit")                                                                     \
    FUNCTION(cuDeviceGetCount, "cuDeviceGetCount")                                                 \
    FUNCTION(cuDeviceGet, "cuDeviceGet")                                                           \
    FUNCTION(cuDevicePrimaryCtxRetain, "cuDevicePrimaryCtxRetain")                                 \
    FUNCTION(cuDevicePrimaryCtxRelease, "cuDevicePrimaryCtxRelease_v2")                            \
    FUNCTION(cuDevicePrimaryCtxGetState, "cuDevicePrimaryCtxGetState")                             \
    FUNCTION(cuCtxGetCurrent, "cuCtxGetCurrent")                                                   \
    FUNCTION(cuCtxGetDevice, "cuCtxGetDevice")                                                     \
    FUNCTION(cuCtxGetId, "cuCtxGetId")                                                             \
    FUNCTION(cuCtxPushCurrent, "cuCtxPushCurrent_v2")                                              \
    FUNCTION(cuCtxPopCurrent, "cuCtxPopCurrent_v2")                                                \
    FUNCTION(cuMemAlloc, "cuMemAlloc_v2")                                                          \
    FUNCTION(cuMemFree, "cuMemFree_v2")                                                            \
    FUNCTION(cuMemsetD8Async, "cuMemsetD8Async")                                                   \
    FUNCTION(cuModuleLoadData, "cuModuleLoadData")                                                 \
    FUNCTION(cuModuleGetFunction, "cuModuleGetFunction")                                           \
    FUNCTION(cuModuleUnload, "cuModuleUnload")                                                     \
    FUNCTION(cuLaunchKernel, "cuLaunchKernel")                                                     \
    FUNCTION(cuStreamCreateWithPriority, "cuStreamCreateWithPriority")                             \
    FUNCTION(cuStreamDestroy, "cuStreamDestroy_v2")                                                \
    FUNCTION(cuStreamIsCapturing, "cuStreamIsCapturing")                                           \
    FUNCTION(cuThreadExchangeStreamCaptureMode, "cuThreadExchangeStreamCaptureMode")               \
    FUNCTION(cuStreamQuery, "cuStreamQuery")                                                       \
    FUNCTION(cuStreamSynchronize, "cuStreamSynchronize")                                           \
    FUNCTION(cuStreamWaitEvent, "cuStreamWaitEvent")                                               \
    FUNCTION(cuEventCreate, "cuEventCreate")                                                       \
    FUNCTION(cuEventDestroy, "cuEventDestroy_v2")                                                  \
    FUNCTION(cuEventRecord, "cuEventRecord")                                                       \
    FUNCTION(cuEventQuery, "cuEventQuery")                                                         \
    FUNCTION(cuEventSynchronize, "cuEventSynchronize")                                             \
    FUNCTION(cuEventElapsedTime, "cuEventElapsedTime")

typedef struct pp_cuda_library {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument names a member */
#define PP_CUDA_MEMBER(name, symbol) __typeof__(name) *name;
    PP_CUDA_FUNCTIONS(PP_CUDA_MEMBER)
#undef PP_CUDA_MEMBER
    /* Null before CUDA 12.5, whose headers also lack their types. */
    CUresult (*cuCtxFromGreenCtx)(CUcontext *context, void *green);
    CUresult (*cuGreenCtxStreamCreate)(CUstream *stream, void *green, unsigned flags, int priority);
} pp_cuda_library;

/* Read-only, and valid once pp_cuda_library_load has returned true. */
extern pp_cuda_library pp_cuda __attribute__((visibility("hidden")));

/* False if there is no driver, or it is older than CUDA 12.0. Thread-safe. */
bool pp_cuda_library_load(void);

#endif
