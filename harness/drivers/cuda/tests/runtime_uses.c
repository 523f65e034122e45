/* The simulated runtime, through NVIDIA's own headers, which check its layouts and symbols. */
#include "trial.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <string.h>

cudaError_t cudaStreamQuery_ptsz(cudaStream_t stream);
cudaError_t cudaMemsetAsync_ptsz(void *target, int value, size_t size, cudaStream_t stream);

/* As nvcc's code declares them, less the arguments that the runtime ignores. */
void **__cudaRegisterFatBinary(void *wrapper);
void __cudaRegisterFunction(void **binary, const void *host, const char *name);
void __cudaRegisterVar(void **binary, void *host, const char *address, const char *name,
                       int is_external, size_t size);
void __cudaRegisterManagedVar(void **binary, void **pointer, const char *address, const char *name,
                              int is_external, size_t size);
char __cudaInitModule(void **binary);
void __cudaUnregisterFatBinary(void **binary);

void set_up(void) {}

static bool is_active(int device) {
    int active;
    OK(cuDevicePrimaryCtxGetState(device, &(unsigned){0}, &active));
    return active;
}

static int device_of(cudaStream_t stream) {
    pp_driver_facts facts;
    EXPECT(pp_simulator_inspect(PP_RESOURCE_STREAM, (uintptr_t)stream, &facts));
    return facts.device;
}

static cudaStream_t new_stream(void) {
    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));
    return stream;
}

static void *expect_device_0(void *unused) {
    EXPECT(device_of(new_stream()) == 0 && cudaPeekAtLastError() == cudaSuccess);
    return unused;
}

LEGAL(a_primary_context_starts_on_first_use_and_is_not_the_programs) {
    int device = -1;
    OK(cudaGetDevice(&device));
    EXPECT(device == 0 && !is_active(0));
    OK(cudaSetDevice(1));
    EXPECT(device_of(new_stream()) == 1 && !is_active(0));
    EXPECT(cudaSetDevice(2) == cudaErrorInvalidDevice);
    pthread_join(start_thread(expect_device_0), NULL);
    EXPECT(live(PP_RESOURCE_CONTEXT) == 0 && live(PP_RESOURCE_STREAM) == 2);
}

LEGAL(it_holds_a_primary_context_that_the_program_made_current) {
    CUcontext primary;
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&primary, 1));
    OK(cuCtxSetCurrent(primary));
    cudaStream_t stream = new_stream();
    OK(cuDevicePrimaryCtxRelease(1));
    EXPECT(device_of(stream) == 1);
}

LEGAL(the_last_error_stays_until_it_is_read) {
    cudaStream_t stream = new_stream();
    EXPECT(cudaStreamCreateWithFlags(&stream, 99) == cudaErrorInvalidValue);
    void *hold = pp_simulator_hold_stream((uintptr_t)stream);
    EXPECT(cudaStreamQuery(stream) == cudaErrorNotReady);
    pp_simulator_release(hold);
    EXPECT(cudaPeekAtLastError() == cudaErrorInvalidValue);
    EXPECT(strcmp(cudaGetErrorName(cudaGetLastError()), "cudaErrorInvalidValue") == 0);
    OK(cudaGetLastError());
}

VIOLATION(stream_used_after_a_reset, "died in a device reset") {
    cudaStream_t stream = new_stream();
    OK(cudaDeviceReset());
    cudaStreamSynchronize(stream);
}

LEGAL(a_device_works_again_after_a_reset) {
    OK(cudaSetDevice(1));
    new_stream();
    OK(cudaDeviceReset());
    EXPECT(!is_active(1) && live(PP_RESOURCE_STREAM) == 0);
    EXPECT(device_of(new_stream()) == 1);
}

LEGAL(the_per_thread_forms_leave_the_legacy_stream_alone) {
    char *memory;
    OK(cudaMallocHost((void **)&memory, 1));
    pp_simulator_lag(10);
    OK(cudaMemsetAsync_ptsz(memory, 1, 1, NULL));
    EXPECT(cudaStreamQuery(cudaStreamPerThread) == cudaErrorNotReady);
    OK(cudaStreamSynchronize(cudaStreamPerThread));
    OK(cudaMemsetAsync(memory, 2, 1, NULL));
    OK(cudaStreamQuery_ptsz(NULL));
    EXPECT(*memory == 1);
}

LEGAL(memory_is_copied_filled_and_described) {
    char *device, *managed, host[2][2] = {{1, 2}, {3, 4}}, back[2][2];
    size_t pitch;
    struct cudaPointerAttributes found;
    OK(cudaMallocPitch((void **)&device, &pitch, 2, 2));
    OK(cudaMemcpy2D(device, pitch, host, 2, 2, 2, cudaMemcpyHostToDevice));
    OK(cudaMemset(device + pitch, 9, 1));
    OK(cudaMemcpy2D(back, 2, device, pitch, 2, 2, cudaMemcpyDefault));
    EXPECT(memcmp(back, (char[]){1, 2, 9, 4}, 4) == 0);
    EXPECT(cudaMemcpy(back, host, 1, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
    OK(cudaMallocManaged((void **)&managed, 1, cudaMemAttachGlobal));
    OK(cudaPointerGetAttributes(&found, managed));
    EXPECT(found.type == cudaMemoryTypeManaged && found.hostPointer == managed);
    OK(cudaPointerGetAttributes(&found, host));
    EXPECT(found.type == cudaMemoryTypeUnregistered);
    OK(cudaMalloc((void **)&managed, 0));
    EXPECT(!managed);
}

LEGAL(the_properties_are_where_the_header_has_them) {
    struct {
        struct cudaDeviceProp all;
        char after;
    } found;
    memset(&found, 1, sizeof found);
    OK(cudaGetDeviceProperties(&found.all, 1));
    const struct cudaDeviceProp *all = &found.all;
    EXPECT(found.after == 1 && ((const char *)all)[sizeof *all - 1] == 0);
    EXPECT(all->totalGlobalMem == (size_t)4 << 30 && all->maxGridSize[2] == UINT16_MAX);
    EXPECT(all->major == 9 && all->multiProcessorCount == 64 && all->pciBusID == 2);
    EXPECT(all->unifiedAddressing && all->maxThreadsPerMultiProcessor == 2048);
    EXPECT(all->managedMemory && all->concurrentManagedAccess && all->cooperativeLaunch);
    EXPECT(all->sharedMemPerBlockOptin == 227 << 10 && all->maxBlocksPerMultiProcessor == 32);
    EXPECT(all->memoryPoolsSupported && !all->gpuDirectRDMASupported);
}

LEGAL(registered_kernels_and_variables_are_found_until_they_are_unregistered) {
    static int variable, kernel;
    static const void *wrapper[] = {NULL, "image"};
    const dim3 one = {1, 1, 1}, too_many = {1025, 1, 1};
    struct cudaFuncAttributes attributes;
    int value = 7;
    void **binary = __cudaRegisterFatBinary(wrapper);
    __cudaRegisterFunction(binary, &kernel, "kernel");
    __cudaRegisterVar(binary, &variable, NULL, "variable", false, sizeof variable);
    OK(cudaLaunchKernel(&kernel, one, one, NULL, 0, NULL));
    EXPECT(pp_simulator_count().kernels_run == 1);
    EXPECT(cudaLaunchKernel(&kernel, one, too_many, NULL, 0, NULL) ==
           cudaErrorInvalidConfiguration);
    OK(cudaFuncGetAttributes(&attributes, &kernel));
    EXPECT(attributes.maxThreadsPerBlock == 1024 && attributes.preferredShmemCarveout == -1);
    for (int expected = 7; expected >= 0; expected -= 7) {
        if (expected)
            OK(cudaMemcpyToSymbol(&variable, &value, sizeof value, 0, cudaMemcpyHostToDevice));
        OK(cudaMemcpyFromSymbol(&value, &variable, sizeof value, 0, cudaMemcpyDeviceToHost));
        EXPECT(value == expected);
        EXPECT(live(PP_RESOURCE_DEVICE_OBJECT) == 0);
        OK(cudaDeviceReset());
    }
    __cudaUnregisterFatBinary(binary);
    EXPECT(cudaLaunchKernel(&kernel, one, one, NULL, 0, NULL) == cudaErrorInvalidDeviceFunction);
}

LEGAL(a_managed_variable_can_be_copied_after_a_reset) {
    static const void *wrapper[] = {NULL, "image"};
    void **binary = __cudaRegisterFatBinary(wrapper), *variable;
    char value;
    __cudaRegisterManagedVar(binary, &variable, NULL, "variable", false, 1);
    EXPECT(__cudaInitModule(binary));
    for (int chooses = 0; chooses < 2; chooses++) {
        OK(cudaDeviceReset());
        if (chooses)
            OK(cudaSetDevice(0));
        OK(cudaMemcpy(&value, variable, 1, cudaMemcpyDeviceToHost));
    }
}

LEGAL(each_kind_of_memory_has_its_own_free) {
    void *device, *pinned, *managed;
    char registered;
    OK(cudaMalloc(&device, 1));
    OK(cudaMallocHost(&pinned, 1));
    OK(cudaMallocManaged(&managed, 1, cudaMemAttachHost));
    OK(cudaHostRegister(&registered, 1, 0));
    OK(cudaStreamAttachMemAsync(new_stream(), managed, 0, cudaMemAttachSingle));
    EXPECT(cudaFreeHost(device) && cudaFreeHost(managed) && cudaFreeHost(&registered));
    EXPECT(cudaFree(pinned) && cudaFree(&registered));
    OK(cudaFree(device) || cudaFreeHost(pinned) || cudaFree(managed));
    OK(cudaHostUnregister(&registered));
}

LEGAL(a_context_starts_with_limits) {
    size_t bytes;
    OK(cudaDeviceGetLimit(&bytes, cudaLimitMallocHeapSize));
    EXPECT(bytes == 8 << 20);
}

LEGAL(asking_a_captured_stream_for_its_id_breaks_the_capture) {
    cudaStream_t stream = new_stream(), other = new_stream();
    unsigned long long id;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaStreamGetId(other, &id));
    OK(cudaStreamGetFlags(stream, &(unsigned){0}));
    EXPECT(cudaStreamGetId(stream, &id) == cudaErrorStreamCaptureUnsupported);
    EXPECT(cudaStreamEndCapture(stream, &(cudaGraph_t){NULL}) == cudaErrorStreamCaptureInvalidated);
}

static void ask_twice(void) {
    for (int round = 0; round < 2; round++)
        EXPECT(cudaGraphCreate(&(cudaGraph_t){NULL}, 0) == cudaErrorNotSupported);
}

LEGAL(a_missing_call_is_unsupported_and_named_once) {
    EXPECT(times_remarked(ask_twice, "simulator: cudaGraphCreate is not simulated") == 1);
    EXPECT(cudaGetLastError() == cudaErrorNotSupported);
}
