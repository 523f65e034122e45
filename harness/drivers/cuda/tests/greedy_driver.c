/* A libcuda.so.1 that knows nothing of the probe and, as real ones do, keeps memory and threads. */
#include <cuda.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

CUresult cuInit(unsigned flags) {
    return flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetCount(int *count) {
    *count = 1;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    *context = NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
    *device = 0;
    return CUDA_SUCCESS;
}

static void *keep(void *block) {
    pause();
    return block;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    (void)flags;
    pthread_t thread;
    *event = malloc(1);
    if (!*event || pthread_create(&thread, NULL, keep, *event) != 0)
        abort();
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
    return event ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}
