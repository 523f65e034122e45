/* Usage: cuda-orders FIRST SECOND. One thread writes a variable and makes the first call. Then
 * another makes the second, and writes it too. Only the driver can order the two writes. */
#include <cuda.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static CUcontext context;
static CUstream stream;
static CUevent event, spare;
static CUdeviceptr memory;
static atomic_bool first_has_called;
static volatile int variable;

static void CUDA_CB write_variable(void *unused) {
    (void)unused;
    variable++;
}

/* Returns 0 if it worked. */
static int call(const char *name) {
    int copy;
    CUevent made;
    if (strcmp(name, "context") == 0)
        return cuCtxGetId(context, &(unsigned long long){0});
    if (strcmp(name, "record") == 0)
        return cuEventRecord(event, stream);
    if (strcmp(name, "fill") == 0)
        return cuMemsetD8Async(memory, 0, sizeof copy, stream);
    if (strcmp(name, "query") == 0)
        return cuEventQuery(event) == CUDA_ERROR_INVALID_HANDLE;
    if (strcmp(name, "wait") == 0)
        return cuStreamSynchronize(stream);
    if (strcmp(name, "copy") == 0)
        return cuMemcpyDtoH(&copy, memory, sizeof copy);
    if (strcmp(name, "free") == 0)
        return cuMemFree(memory);
    if (strcmp(name, "host-function") == 0)
        return cuLaunchHostFunc(stream, write_variable, NULL) || cuStreamSynchronize(stream);
    if (strcmp(name, "destroy") == 0)
        return cuEventDestroy(spare);
    if (strcmp(name, "create") == 0)
        return cuEventCreate(&made, 0) || cuEventDestroy(made);
    return CUDA_ERROR_INVALID_VALUE;
}

static void *go_first(void *name) {
    cuCtxSetCurrent(context);
    variable++;
    if (call(name))
        abort();
    atomic_store_explicit(&first_has_called, true, memory_order_relaxed);
    return NULL;
}

int main(int count, char **arguments) {
    if (count != 3 || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) ||
        cuCtxSetCurrent(context) || cuStreamCreate(&stream, 0) || cuEventCreate(&event, 0) ||
        cuEventCreate(&spare, 0) || cuMemAlloc(&memory, sizeof(int)))
        return 2;
    pthread_t first;
    pthread_create(&first, NULL, go_first, arguments[1]);
    while (!atomic_load_explicit(&first_has_called, memory_order_relaxed))
        sched_yield();
    int failed = call(arguments[2]);
    variable++;
    pthread_join(first, NULL);
    return failed || cuDevicePrimaryCtxReset(0) || cuDevicePrimaryCtxRelease(0);
}
