/* t:driver() on CUDA. */
#include "drivers/cuda/cuda_functions.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>

enum {
    MARKS = 16384
};

/* Host memory for commands to write. It is the harness's own and only registered with the driver,
 * so it can still be read after a reset, whoever makes one. Registering may wait for the device, so
 * it is done seldom, and before the first hold. */
typedef struct mark_page {
    char *marks; /* never unmapped */
    CUdeviceptr device_address;
    size_t used;
    unsigned long long context_id;
} mark_page;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static mark_page pages[PP_DRIVER_MOST_DEVICES];
static atomic_bool retained[PP_DRIVER_MOST_DEVICES];
static _Atomic int device_count;

static int devices(void) {
    int count = device_count;
    if (count == 0 && PP_CUDA(cuInit, 0) == CUDA_SUCCESS &&
        PP_CUDA(cuDeviceGetCount, &count) == CUDA_SUCCESS)
        device_count = count < PP_DRIVER_MOST_DEVICES ? count : PP_DRIVER_MOST_DEVICES;
    return device_count;
}

static void recount(void) {
    if (atomic_exchange(&device_count, 0) > 0)
        devices();
}

/* The simulator is not started for the backend, so one that forgets cuInit is found out. */
static const char *load(void) {
    const char *missing = pp_cuda_load();
    if (!missing && pp_current_run.settings.system_driver && devices() == 0)
        return "the driver has no device";
    return missing;
}

static const char *result_name(int result) {
    return pp_cuda_result_name((CUresult)result);
}

/* Keeps one reference for good, as the CUDA runtime does. Each retain revives it after a reset. */
static int context(int device, uintptr_t *handle) {
    TRY(PP_CUDA(cuDevicePrimaryCtxRetain, (CUcontext *)handle, device));
    if (atomic_exchange(&retained[device], true))
        PP_CUDA(cuDevicePrimaryCtxRelease, device);
    return CUDA_SUCCESS;
}

static int enter_device(int device) {
    uintptr_t primary;
    TRY(context(device, &primary));
    return PP_CUDA(cuCtxPushCurrent, (CUcontext)primary);
}

static int enter_stream(uintptr_t stream) {
    CUcontext own;
    TRY(PP_CUDA(cuStreamGetCtx, (CUstream)stream, &own));
    return PP_CUDA(cuCtxPushCurrent, own);
}

static int leave(int result) {
    CUcontext popped;
    PP_CUDA(cuCtxPopCurrent, &popped);
    return result;
}

static int priorities(int *lowest, int *highest) {
    TRY(enter_device(0));
    return leave(PP_CUDA(cuCtxGetStreamPriorityRange, lowest, highest));
}

static int create_stream(int device, int priority, uintptr_t *stream) {
    TRY(enter_device(device));
    return leave(
        PP_CUDA(cuStreamCreateWithPriority, (CUstream *)stream, CU_STREAM_NON_BLOCKING, priority));
}

static int destroy_stream(uintptr_t stream) {
    return PP_CUDA(cuStreamDestroy, (CUstream)stream);
}

static int synchronize(uintptr_t stream, const pp_driver_facts *facts) {
    (void)facts;
    return PP_CUDA(cuStreamSynchronize, (CUstream)stream);
}

/* Needs the mutex, and the device's primary context current. */
static int ensure_page(mark_page *page) {
    mark_page fresh = {0};
    TRY(PP_CUDA(cuCtxGetId, NULL, &fresh.context_id));
    if (page->marks && page->context_id == fresh.context_id && page->used < MARKS)
        return CUDA_SUCCESS;
    fresh.marks = mmap(NULL, MARKS, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fresh.marks == MAP_FAILED)
        return CUDA_ERROR_OUT_OF_MEMORY;
    TRY(PP_CUDA(cuMemHostRegister, fresh.marks, MARKS,
                CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP));
    TRY(PP_CUDA(cuMemHostGetDevicePointer, &fresh.device_address, fresh.marks, 0));
    *page = fresh;
    return CUDA_SUCCESS;
}

static int take_mark(int device, pp_driver_mark *mark, CUdeviceptr *address) {
    TRY(enter_device(device));
    pthread_mutex_lock(&mutex);
    mark_page *page = &pages[device];
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    PP_CUDA(cuThreadExchangeStreamCaptureMode, &mode);
    int result = ensure_page(page);
    PP_CUDA(cuThreadExchangeStreamCaptureMode, &mode);
    if (result == CUDA_SUCCESS) {
        mark->written = page->marks + page->used;
        *address = page->device_address + page->used++;
    }
    pthread_mutex_unlock(&mutex);
    return leave(result);
}

static int launch(uintptr_t stream, const pp_driver_facts *facts, pp_driver_mark *mark) {
    CUdeviceptr address = 0;
    TRY(take_mark(facts->device, mark, &address));
    TRY(enter_stream(stream));
    return leave(PP_CUDA(cuMemsetD8Async, address, 1, 1, (CUstream)stream));
}

static int reset(int device) {
    return PP_CUDA(cuDevicePrimaryCtxReset, device);
}

static void wait_for_release(void *gate) {
    while (sem_wait(gate) != 0)
        continue;
}

/* A gate is never freed: nothing says when a stream that was reset has finished with it. */
static int hold(lua_State *L, uintptr_t stream, const pp_driver_facts *facts, void **gate) {
    pp_driver_mark unused;
    CUdeviceptr address;
    TRY(take_mark(facts->device, &unused, &address));
    *gate = pp_handle_memory(L, 1, sizeof(sem_t));
    sem_init(*gate, 0, 0);
    TRY(enter_stream(stream));
    return leave(PP_CUDA(cuLaunchHostFunc, (CUstream)stream, wait_for_release, *gate));
}

static void release(void *gate) {
    sem_post(gate);
}

static int current(int *device, uintptr_t *handle) {
    TRY(PP_CUDA(cuCtxGetCurrent, (CUcontext *)handle));
    if (*handle)
        PP_CUDA(cuCtxGetDevice, device);
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12050

static int convert_green(uintptr_t green, uintptr_t *handle) {
    return PP_CUDA(cuCtxFromGreenCtx, (CUcontext *)handle, (CUgreenCtx)green);
}

static int describe_part(int device, CUdevResourceDesc *descriptor) {
    CUdevResource whole, part;
    unsigned count = 1;
    TRY(PP_CUDA(cuDeviceGetDevResource, device, &whole, CU_DEV_RESOURCE_TYPE_SM));
    TRY(PP_CUDA(cuDevSmResourceSplitByCount, &part, &count, &whole, NULL, 0, 1));
    return PP_CUDA(cuDevResourceGenerateDesc, descriptor, &part, 1);
}

static int create_green(int device, uintptr_t *green) {
    uintptr_t primary;
    CUdevResourceDesc descriptor;
    TRY(context(device, &primary));
    int result = describe_part(device, &descriptor);
    if (result == CUDA_SUCCESS)
        result = PP_CUDA(cuGreenCtxCreate, (CUgreenCtx *)green, descriptor, device,
                         CU_GREEN_CTX_DEFAULT_STREAM);
    return result == CUDA_ERROR_NOT_SUPPORTED ? CUDA_SUCCESS : result;
}

static int destroy_green(uintptr_t green) {
    return PP_CUDA(cuGreenCtxDestroy, (CUgreenCtx)green);
}

#endif

static int set_current(uintptr_t green, int device) {
    uintptr_t handle = 0;
#if CUDA_VERSION >= 12050
    if (green)
        TRY(convert_green(green, &handle));
#endif
    if (!green && device >= 0)
        TRY(context(device, &handle));
    return PP_CUDA(cuCtxSetCurrent, (CUcontext)handle);
}

static int create_blocking_stream(int device, uintptr_t *stream) {
    TRY(enter_device(device));
    return leave(PP_CUDA(cuStreamCreate, (CUstream *)stream, CU_STREAM_DEFAULT));
}

static int exchange_mode(int *mode) {
    return PP_CUDA(cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode *)mode);
}

static int begin_capture(uintptr_t stream, int mode) {
    return PP_CUDA(cuStreamBeginCapture, (CUstream)stream, (CUstreamCaptureMode)mode);
}

static int instantiate(uintptr_t stream, CUgraph captured, uintptr_t *graph, size_t *nodes) {
    TRY(PP_CUDA(cuGraphGetNodes, captured, NULL, nodes));
    TRY(enter_stream(stream));
    return leave(PP_CUDA(cuGraphInstantiateWithFlags, (CUgraphExec *)graph, captured, 0));
}

static int end_capture(uintptr_t stream, uintptr_t *graph, size_t *nodes) {
    CUgraph captured = NULL;
    TRY(PP_CUDA(cuStreamEndCapture, (CUstream)stream, &captured));
    int result = instantiate(stream, captured, graph, nodes);
    PP_CUDA(cuGraphDestroy, captured);
    return result;
}

static int launch_graph(uintptr_t graph, uintptr_t stream) {
    TRY(enter_stream(stream));
    return leave(PP_CUDA(cuGraphLaunch, (CUgraphExec)graph, (CUstream)stream));
}

static int destroy_graph(uintptr_t graph) {
    return PP_CUDA(cuGraphExecDestroy, (CUgraphExec)graph);
}

static const pp_driver_capture_calls capture = {
    .create_blocking_stream = create_blocking_stream,
    .exchange_mode = exchange_mode,
    .begin = begin_capture,
    .end = end_capture,
    .launch = launch_graph,
    .destroy = destroy_graph,
};

static void end_run(void) {
    CUcontext top;
    while (device_count > 0 && PP_CUDA(cuCtxGetCurrent, &top) == CUDA_SUCCESS && top &&
           PP_CUDA(cuCtxPopCurrent, &top) == CUDA_SUCCESS)
        continue;
}

extern const pp_driver_api pp_cuda_api;

static const pp_driver_face face = {
    .api = &pp_cuda_api,
    .load = load,
    .devices = devices,
    .recount = recount,
    .result_name = result_name,
    .functions = pp_cuda_functions,
    .context = context,
    .priorities = priorities,
    .create_stream = create_stream,
    .destroy_stream = destroy_stream,
    .launch = launch,
    .reset = reset,
    .synchronize = synchronize,
    .hold = hold,
    .release = release,
    .current = current,
    .set_current = set_current,
#if CUDA_VERSION >= 12050
    .create_green = create_green,
    .destroy_green = destroy_green,
#endif
    .capture = &capture,
    .end_run = end_run,
};

PP_DRIVER_FACE(face)
