/* Its destroy waits for a host function. */
#include "routes.h"

#include <cuda.h>
#include <dlfcn.h>
#include <semaphore.h>

#define TEXT(name) #name

static void *reach(void *linked, const char *symbol, const char *name) {
    void *function = linked;
    if (is("route", "dlsym"))
        function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), symbol);
    else if (is("route", "lookup"))
        cuGetProcAddress(name, &function, CUDA_VERSION, 0, NULL);
    return function;
}

#define CALL(name, ...) ((__typeof__(name) *)reach((void *)(name), TEXT(name), #name))(__VA_ARGS__)

int create_stream(void **stream) {
    CUcontext primary;
    CUresult result = CALL(cuInit, 0);
    if (result == CUDA_SUCCESS)
        result = CALL(cuDevicePrimaryCtxRetain, &primary, 0);
    if (result != CUDA_SUCCESS)
        return result;
    CALL(cuCtxPushCurrent, primary);
    result = CALL(cuStreamCreate, (CUstream *)stream, 0);
    CALL(cuCtxPopCurrent, &primary);
    if (result != CUDA_SUCCESS)
        CALL(cuDevicePrimaryCtxRelease, 0);
    return result;
}

static void post(void *semaphore) {
    sem_post(semaphore);
}

int destroy_stream(void *stream) {
    static sem_t drained;
    sem_init(&drained, 0, 0);
    if (is("fault", "needs"))
        return CALL(cuStreamDestroy, stream);
    if (CALL(cuLaunchHostFunc, stream, post, &drained) != CUDA_SUCCESS)
        return 1;
    sem_wait(&drained);
    for (int round = 0; round < destroy_count(); round++)
        CALL(cuStreamDestroy, stream);
    return CALL(cuDevicePrimaryCtxRelease, 0);
}

int call_what_is_not_simulated(void *stream) {
    return cuGraphicsMapResources(0, NULL, stream);
}
