/* What is particular to the CUDA face: its violations, then its legal uses. */
#include "drivers/cuda/cuda_api.h"
#include "trial.h"

#include <semaphore.h>

static CUcontext primary;
static CUstream stream; /* non-blocking */
static CUevent event;
static char *memory;

static CUstream new_stream(unsigned flags) {
    CUstream made;
    OK(PP_CUDA(cuStreamCreate, &made, flags));
    return made;
}

static void fill(CUstream target, int index) {
    OK(PP_CUDA(cuMemsetD8Async, (uintptr_t)(memory + index), 1, 1, target));
}

void set_up(void) {
    EXPECT(!pp_cuda_load());
    EXPECT(PP_CUDA(cuDeviceGetCount, &(int){0}) == CUDA_ERROR_NOT_INITIALIZED);
    OK(PP_CUDA(cuInit, 0));
    OK(PP_CUDA(cuDevicePrimaryCtxRetain, &primary, 0));
    OK(PP_CUDA(cuCtxSetCurrent, primary));
    stream = new_stream(CU_STREAM_NON_BLOCKING);
    OK(PP_CUDA(cuEventCreate, &event, 0));
    OK(PP_CUDA(cuMemAllocHost, (void **)&memory, 16));
}

VIOLATION(stream_destroyed_twice, "has been destroyed") {
    OK(PP_CUDA(cuStreamDestroy, stream));
    PP_CUDA(cuStreamDestroy, stream);
}

VIOLATION(stream_probed_after_a_reset, "died in a device reset") {
    OK(PP_CUDA(cuDevicePrimaryCtxReset, 0));
    PP_CUDA(cuStreamQuery, stream);
}

VIOLATION(event_destroyed_after_its_context, "died with its context") {
    OK(PP_CUDA(cuDevicePrimaryCtxRelease, 0));
    PP_CUDA(cuEventDestroy, event);
}

VIOLATION(memory_freed_after_a_reset, "not the start of a live allocation") {
    OK(PP_CUDA(cuDevicePrimaryCtxReset, 0));
    PP_CUDA(cuMemFreeHost, memory);
}

static CUcontext new_context(void) {
    CUresult (*create)(CUcontext *, unsigned, CUdevice) = pp_cuda_symbol("cuCtxCreate_v2");
    CUcontext made;
    OK(create(&made, 0, 1));
    return made;
}

VIOLATION(destroyed_context_probed, "cuCtxGetId: context") {
    CUcontext own = new_context();
    OK(PP_CUDA(cuCtxDestroy, own));
    PP_CUDA(cuCtxGetId, own, &(unsigned long long){0});
}

VIOLATION(reset_context_probed, "cuCtxGetId: the primary context has been reset or released") {
    OK(PP_CUDA(cuCtxSetCurrent, NULL));
    OK(PP_CUDA(cuDevicePrimaryCtxReset, 0));
    PP_CUDA(cuCtxGetId, primary, &(unsigned long long){0});
}

static void query_event(void *unused) {
    (void)unused;
    PP_CUDA(cuEventQuery, event);
}

VIOLATION(driver_called_from_a_host_function, "a host function must not call the driver") {
    OK(PP_CUDA(cuLaunchHostFunc, stream, query_event, NULL));
    PP_CUDA(cuStreamSynchronize, stream);
}

LEGAL(a_reset_forgives_objects_but_not_the_retain) {
    pp_simulator_lag(1);
    fill(stream, 0);
    OK(PP_CUDA(cuDevicePrimaryCtxReset, 0));
    EXPECT(live(PP_RESOURCE_STREAM) == 0 && live(PP_RESOURCE_CONTEXT) == 1 && pending() == 0);
    OK(PP_CUDA(cuDevicePrimaryCtxRelease, 0));
    EXPECT(live(PP_RESOURCE_CONTEXT) == 0);
    EXPECT(PP_CUDA(cuDevicePrimaryCtxRelease, 0) == CUDA_ERROR_INVALID_CONTEXT);
}

LEGAL(the_lock_free_answers_end_with_a_reset_or_a_shutdown) {
    pp_owner_swap(PP_OWNER_HARNESS);
    unsigned long long first, again;
    OK(PP_CUDA(cuCtxGetId, primary, &first));
    OK(PP_CUDA(cuCtxGetId, NULL, &again));
    EXPECT(again == first);
    int active;
    OK(PP_CUDA(cuDevicePrimaryCtxGetState, 0, &(unsigned){0}, &active));
    OK(PP_CUDA(cuDevicePrimaryCtxReset, 0));
    OK(PP_CUDA(cuDevicePrimaryCtxGetState, 0, &(unsigned){0}, &active));
    EXPECT(!active);
    EXPECT(PP_CUDA(cuCtxGetId, primary, &again) == CUDA_ERROR_CONTEXT_IS_DESTROYED);
    OK(PP_CUDA(cuCtxGetCurrent, &primary));
    pp_simulator_shut_down();
    EXPECT(PP_CUDA(cuCtxGetCurrent, &primary) == CUDA_ERROR_DEINITIALIZED);
}

LEGAL(what_dies_with_a_released_context_stays_charged) {
    OK(PP_CUDA(cuDevicePrimaryCtxRelease, 0));
    EXPECT(live(PP_RESOURCE_STREAM) == 1 && live(PP_RESOURCE_EVENT) == 1);
}

LEGAL(a_context_that_is_destroyed_while_current_gives_an_error) {
    CUcontext own = new_context();
    OK(PP_CUDA(cuCtxPushCurrent, own));
    OK(PP_CUDA(cuCtxDestroy, own));
    EXPECT(PP_CUDA(cuStreamCreate, &stream, 0) == CUDA_ERROR_CONTEXT_IS_DESTROYED);
}

LEGAL(pending_streams_and_events_may_be_destroyed) {
    CUstream consumer = new_stream(CU_STREAM_NON_BLOCKING);
    pp_simulator_lag(10);
    fill(stream, 0);
    OK(PP_CUDA(cuEventRecord, event, stream));
    OK(PP_CUDA(cuStreamWaitEvent, consumer, event, 0));
    fill(consumer, 1);
    OK(PP_CUDA(cuEventDestroy, event));
    OK(PP_CUDA(cuStreamDestroy, stream));
    OK(PP_CUDA(cuStreamDestroy, consumer));
    EXPECT(pending() == 2);
    OK(PP_CUDA(cuCtxSynchronize));
    EXPECT(memory[0] && memory[1]);
}

LEGAL(a_free_waits_for_the_commands_that_use_the_memory) {
    pp_simulator_lag(10);
    fill(stream, 0);
    OK(PP_CUDA(cuMemFreeHost, memory));
    EXPECT(pending() == 0);
}

LEGAL(registered_memory_stays_the_users) {
    static char own[16];
    memory = own;
    OK(PP_CUDA(cuMemHostRegister, own, sizeof own, 0));
    EXPECT(PP_CUDA(cuMemHostRegister, own + 8, 1, 0) == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    pp_simulator_lag(10);
    fill(stream, 0);
    OK(PP_CUDA(cuMemHostUnregister, own));
    EXPECT(own[0] && live(PP_RESOURCE_DEVICE_OBJECT) == 1);
    EXPECT(PP_CUDA(cuMemHostUnregister, own) == CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
}

LEGAL(a_copy_has_done_with_pageable_memory_when_it_returns) {
    pp_simulator_lag(10);
    char host = 7;
    OK(PP_CUDA(cuMemcpyHtoDAsync, (uintptr_t)memory, &host, 1, stream));
    host = 0;
    OK(PP_CUDA(cuMemcpyDtoHAsync, &host, (uintptr_t)memory, 1, stream));
    EXPECT(host == 7);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t finished;

static void take_the_mutex(void *unused) {
    (void)unused;
    pthread_mutex_lock(&mutex);
    EXPECT(memory[0] && !memory[1] && pp_owner_get() == PP_OWNER_EVENT_POOL);
    pthread_mutex_unlock(&mutex);
    sem_post(&finished);
}

LEGAL(a_host_function_runs_in_order_on_another_thread_with_no_wait) {
    sem_init(&finished, 0, 0);
    pp_simulator_lag(10);
    pthread_mutex_lock(&mutex);
    fill(stream, 0);
    OK(PP_CUDA(cuLaunchHostFunc, stream, take_the_mutex, NULL));
    fill(stream, 1);
    pthread_mutex_unlock(&mutex);
    sem_wait(&finished);
    EXPECT(live(PP_RESOURCE_THREAD) == 0);
}

LEGAL(a_broken_stream_gives_errors_and_can_be_destroyed) {
    EXPECT(pp_simulator_break_stream((uintptr_t)stream));
    EXPECT(PP_CUDA(cuStreamQuery, stream) == CUDA_ERROR_LAUNCH_FAILED);
    EXPECT(PP_CUDA(cuEventRecord, event, stream) == CUDA_ERROR_LAUNCH_FAILED);
    OK(PP_CUDA(cuStreamDestroy, stream));
}

static void *wait_for_shutdown(void *unused) {
    EXPECT(PP_CUDA(cuStreamSynchronize, stream) == CUDA_ERROR_DEINITIALIZED);
    return unused;
}

LEGAL(shutdown_ends_a_wait) {
    pp_simulator_pause();
    fill(stream, 0);
    pthread_t waiter = start_thread(wait_for_shutdown);
    pp_simulator_await_blocked(1);
    pp_simulator_shut_down();
    OK(pthread_join(waiter, NULL));
}

static void *look_up(const char *name, int version) {
    void *function;
    CUdriverProcAddressQueryResult status;
    OK(PP_CUDA(cuGetProcAddress, name, &function, version, 0, &status));
    EXPECT((status == CU_GET_PROC_ADDRESS_SUCCESS) == (function != NULL));
    return function;
}

LEGAL(a_lookup_gives_the_version_that_was_asked_for) {
    EXPECT(look_up("cuCtxCreate", 11030) == pp_cuda_symbol("cuCtxCreate_v2"));
    EXPECT(look_up("cuCtxCreate", 12000) == pp_cuda_symbol("cuCtxCreate_v3"));
#if CUDA_VERSION >= 13000 /* no driver answers for a version after its own */
    EXPECT(look_up("cuCtxCreate", 13000) == pp_cuda_symbol("cuCtxCreate_v4"));
    EXPECT(look_up("cuCtxGetDevice", 12080) == pp_cuda_symbol("cuCtxGetDevice"));
#endif
    EXPECT(look_up("cuStreamDestroy", 12000) == pp_cuda_symbol("cuStreamDestroy_v2"));
    EXPECT(look_up("cuStreamQuery", 12000) == pp_cuda_symbol("cuStreamQuery"));
    EXPECT(!look_up("cuNoSuchFunction", 12000));
}

static void *identify_own_stream(void *id) {
    OK(PP_CUDA(cuCtxSetCurrent, primary));
    OK(PP_CUDA(cuStreamGetId, CU_STREAM_PER_THREAD, id));
    return NULL;
}

LEGAL(each_thread_has_a_default_stream_which_is_null_in_per_thread_calls) {
    unsigned long long own, others, variants, plain;
    pthread_t other;
    identify_own_stream(&own);
    OK(pthread_create(&other, NULL, identify_own_stream, &others));
    OK(pthread_join(other, NULL));
    EXPECT(others != own);
    CUresult (*get_id)(CUstream, unsigned long long *);
    OK(PP_CUDA(cuGetProcAddress, "cuStreamGetId", (void **)&get_id, 12000,
               CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, NULL));
    EXPECT(get_id == pp_cuda_symbol("cuStreamGetId_ptsz"));
    OK(get_id(NULL, &variants));
    OK(PP_CUDA(cuStreamGetId, NULL, &plain));
    EXPECT(variants == own && plain != own);
}

static void create_graphs(void) {
    for (int round = 0; round < 2; round++)
        EXPECT(PP_CUDA(cuGraphCreate, &(CUgraph){NULL}, 0) == CUDA_ERROR_NOT_SUPPORTED);
}

LEGAL(a_missing_call_is_unsupported_and_named_once) {
    EXPECT(times_remarked(create_graphs, "simulator: cuGraphCreate is not simulated") == 1);
}

#if CUDA_VERSION >= 12050
static CUgreenCtx new_green_context(void) {
    CUdevResource whole;
    CUdevResourceDesc descriptor;
    CUgreenCtx green;
    OK(PP_CUDA(cuDeviceGetDevResource, 0, &whole, CU_DEV_RESOURCE_TYPE_SM));
    OK(PP_CUDA(cuDevResourceGenerateDesc, &descriptor, &whole, 1));
    OK(PP_CUDA(cuGreenCtxCreate, &green, descriptor, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    return green;
}

VIOLATION(event_destroyed_after_its_green_context, "died with its green context") {
    CUgreenCtx green = new_green_context();
    CUcontext converted;
    OK(PP_CUDA(cuCtxFromGreenCtx, &converted, green));
    OK(PP_CUDA(cuCtxSetCurrent, converted));
    OK(PP_CUDA(cuEventCreate, &event, 0));
    OK(PP_CUDA(cuCtxSetCurrent, primary));
    OK(PP_CUDA(cuGreenCtxDestroy, green));
    PP_CUDA(cuEventDestroy, event);
}

LEGAL(a_stream_that_outlives_its_green_context_is_an_error_and_a_leak) {
    CUgreenCtx green = new_green_context();
    OK(PP_CUDA(cuGreenCtxStreamCreate, &stream, green, CU_STREAM_NON_BLOCKING, 0));
    OK(PP_CUDA(cuGreenCtxDestroy, green));
    EXPECT(PP_CUDA(cuStreamDestroy, stream) == CUDA_ERROR_CONTEXT_IS_DESTROYED);
    EXPECT(live(PP_RESOURCE_STREAM) == 2);
}
#endif
