/* The device layer on the CUDA driver API.
 *
 * A reset destroys every object of a device, and using one afterwards is undefined. That goes for
 * the primary context too, until someone retains it again and it comes back with its old handle and
 * a new id. So a reset is noticed by asking whether it is active, and only then for its id. */
#include "device/cuda_library.h"
#include "device/driver.h"

typedef struct cuda_context {
    pp_context base;
    CUdevice device;
    CUcontext primary;
    void *green;
} cuda_context;

/* A CUDA stream is always in order, so an out-of-order one deals its commands to several. */
typedef struct cuda_stream {
    pp_device_stream base;
    CUstream lanes[PP_DEVICE_MOST_LANES];
    unsigned lane_count;
    /* Carries a barrier between lanes. One is enough: a wait binds to the record then current. */
    CUevent link;
} cuda_stream;

static pp_status translate(CUresult result) {
    switch (result) {
    case CUDA_SUCCESS:
        return PP_OK;
    case CUDA_ERROR_OUT_OF_MEMORY:
        return PP_EXHAUSTED;
    case CUDA_ERROR_NO_DEVICE:
    case CUDA_ERROR_STUB_LIBRARY:
    case CUDA_ERROR_NOT_SUPPORTED:
        return PP_UNSUPPORTED;
    default:
        return PP_DRIVER;
    }
}

/* Makes the context current, unless it is already. Pass `*pushed` to leave, even after failure. */
static CUresult enter(const pp_context *context, bool *pushed) {
    CUcontext current = NULL;
    *pushed = false;
    if (pp_cuda.cuCtxGetCurrent(&current) == CUDA_SUCCESS && current == context->native)
        return CUDA_SUCCESS;
    CUresult result = pp_cuda.cuCtxPushCurrent(context->native);
    *pushed = result == CUDA_SUCCESS;
    return result;
}

static pp_status leave(bool pushed, CUresult result) {
    CUcontext popped;
    if (pushed)
        pp_cuda.cuCtxPopCurrent(&popped);
    return translate(result);
}

/* While any thread captures a stream into a graph, CUDA refuses to allocate, free, query or wait,
 * and breaks that capture, unless the caller says that its work has no part in it. */
static CUstreamCaptureMode relax(void) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    pp_cuda.cuThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

static CUresult restore(CUstreamCaptureMode mode, CUresult result) {
    pp_cuda.cuThreadExchangeStreamCaptureMode(&mode);
    return result;
}

static pp_status device_count(unsigned *count) {
    if (!pp_cuda_library_load())
        return PP_UNSUPPORTED;
    int devices = 0;
    CUresult result = pp_cuda.cuInit(0);
    if (result == CUDA_SUCCESS)
        result = pp_cuda.cuDeviceGetCount(&devices);
    if (result == CUDA_SUCCESS)
        *count = (unsigned)devices;
    return translate(result);
}

static pp_status device_current(unsigned *device) {
    if (!pp_cuda_library_load())
        return PP_UNSUPPORTED;
    CUcontext current = NULL;
    CUdevice ordinal = 0;
    CUresult result = pp_cuda.cuCtxGetCurrent(&current);
    if (result == CUDA_ERROR_NOT_INITIALIZED)
        result = CUDA_SUCCESS;
    else if (result == CUDA_SUCCESS && current)
        result = pp_cuda.cuCtxGetDevice(&ordinal);
    if (result == CUDA_SUCCESS)
        *device = (unsigned)ordinal;
    return translate(result);
}

/* It cannot end between the two calls: we hold a retain, and a reset overlaps no other call. */
static int ask_id(void *handle, unsigned long long *id) {
    const cuda_context *context = handle;
    unsigned flags;
    int active;
    CUresult result = pp_cuda.cuDevicePrimaryCtxGetState(context->device, &flags, &active);
    if (PP_RARELY(result != CUDA_SUCCESS))
        return (int)result;
    if (PP_RARELY(!active))
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    return (int)pp_cuda.cuCtxGetId(context->primary, id);
}

static pp_status context_open(pp_context *base, unsigned device, void *green) {
    cuda_context *context = (cuda_context *)base;
    unsigned count = 0;
    pp_status status = device_count(&count);
    if (status != PP_OK)
        return status;
    if (device >= count)
        return PP_INVALID;
    if (green && !(pp_cuda.cuCtxFromGreenCtx && pp_cuda.cuGreenCtxStreamCreate))
        return PP_UNSUPPORTED;

    CUcontext native = NULL;
    CUresult result = pp_cuda.cuDeviceGet(&context->device, (int)device);
    if (result == CUDA_SUCCESS)
        result = pp_cuda.cuDevicePrimaryCtxRetain(&native, context->device);
    if (result != CUDA_SUCCESS)
        return translate(result);
    context->primary = native;
    context->green = green;
    base->probe = (pp_context_probe){.ask = ask_id, .handle = context};
    result = pp_cuda.cuCtxGetId(context->primary, &base->probe.id);
    if (result == CUDA_SUCCESS && green)
        result = pp_cuda.cuCtxFromGreenCtx(&native, green);
    base->native = native;
    return translate(result);
}

/* A reset does not release the primary context, so this is owed even then. */
static void context_close(pp_context *base) {
    cuda_context *context = (cuda_context *)base;
    if (context->primary)
        pp_cuda.cuDevicePrimaryCtxRelease(context->device);
}

static pp_status context_state(pp_context *base, pp_context_state *state) {
    unsigned long long id = 0;
    CUresult result = (CUresult)ask_id(base, &id);
    switch (result) {
    case CUDA_SUCCESS:
        *state = id == base->probe.id ? PP_CONTEXT_LIVE : PP_CONTEXT_GONE;
        return PP_OK;
    case CUDA_ERROR_CONTEXT_IS_DESTROYED: /* reset, and not retained since */
    case CUDA_ERROR_INVALID_CONTEXT:
    case CUDA_ERROR_DEINITIALIZED:   /* the process is exiting */
    case CUDA_ERROR_NOT_INITIALIZED: /* in a forked child */
        *state = PP_CONTEXT_GONE;
        return PP_OK;
    default:
        return translate(result);
    }
}

static pp_status memory_allocate(pp_context *context, size_t size, void **memory) {
    CUdeviceptr address = 0;
    bool pushed;
    CUresult result = enter(context, &pushed);
    CUstreamCaptureMode mode = relax();
    if (result == CUDA_SUCCESS)
        result = pp_cuda.cuMemAlloc(&address, size);
    if (result == CUDA_SUCCESS)
        *memory = (void *)(uintptr_t)address;
    return leave(pushed, restore(mode, result));
}

static void memory_free(pp_context *context, void *memory) {
    bool pushed;
    enter(context, &pushed);
    CUstreamCaptureMode mode = relax();
    leave(pushed, restore(mode, pp_cuda.cuMemFree((uintptr_t)memory)));
}

static pp_status kernel_load(pp_kernel *kernel, const void *image, size_t size, const char *name) {
    (void)size;
    CUmodule module = NULL;
    CUfunction function = NULL;
    bool pushed;
    CUresult result = enter(kernel->context, &pushed);
    if (result == CUDA_SUCCESS)
        result = pp_cuda.cuModuleLoadData(&module, image);
    if (result == CUDA_SUCCESS) {
        kernel->module = module;
        result = pp_cuda.cuModuleGetFunction(&function, module, name);
    }
    kernel->function = function;
    return leave(pushed, result);
}

static void kernel_unload(pp_kernel *kernel) {
    if (!kernel->module)
        return;
    bool pushed;
    enter(kernel->context, &pushed);
    CUstreamCaptureMode mode = relax();
    leave(pushed, restore(mode, pp_cuda.cuModuleUnload(kernel->module)));
}

static pp_status event_create(pp_context *context, const pp_device_slab *slab, uint32_t index,
                              void **created) {
    (void)index;
    CUevent event = NULL;
    bool pushed;
    CUresult result = enter(context, &pushed);
    if (result == CUDA_SUCCESS)
        result =
            pp_cuda.cuEventCreate(&event, slab->timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
    if (result == CUDA_SUCCESS)
        *created = event;
    return leave(pushed, result);
}

static pp_status add_lane(cuda_stream *stream, const pp_device_stream_options *options) {
    const cuda_context *context = (cuda_context *)stream->base.context;
    unsigned flags = options->blocking ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
    CUstream lane = NULL;
    bool pushed = false;
    CUresult result;
    if (context->green) {
        result = pp_cuda.cuGreenCtxStreamCreate(&lane, context->green, flags, options->priority);
    } else {
        result = enter(&context->base, &pushed);
        if (result == CUDA_SUCCESS)
            result = pp_cuda.cuStreamCreateWithPriority(&lane, flags, options->priority);
    }
    if (result == CUDA_SUCCESS)
        stream->lanes[stream->lane_count++] = lane;
    return leave(pushed, result);
}

static pp_status stream_create(pp_device_stream *base, const pp_device_stream_options *options) {
    cuda_stream *stream = (cuda_stream *)base;
    if (options->blocking && ((cuda_context *)base->context)->green)
        return PP_INVALID;
    pp_status status = add_lane(stream, options);
    base->native = stream->lanes[0];
    base->lanes = options->out_of_order ? PP_DEVICE_MOST_LANES : 1;
    if (!options->out_of_order)
        return status;
    while (status == PP_OK && stream->lane_count < base->lanes)
        status = add_lane(stream, options);
    void *link = NULL;
    if (status == PP_OK)
        status = event_create(base->context, &(pp_device_slab){.timed = false}, 0, &link);
    stream->link = link;
    return status;
}

static void stream_destroy(pp_device_stream *base) {
    cuda_stream *stream = (cuda_stream *)base;
    for (unsigned lane = 0; lane < stream->lane_count; lane++)
        pp_cuda.cuStreamDestroy(stream->lanes[lane]);
    if (stream->link)
        pp_cuda.cuEventDestroy(stream->link);
}

/* One lane's failure says nothing of the work on the others. */
static pp_status stream_synchronize(pp_device_stream *base) {
    cuda_stream *stream = (cuda_stream *)base;
    CUstreamCaptureMode mode = relax();
    CUresult result = CUDA_SUCCESS;
    for (unsigned lane = 0; lane < stream->lane_count; lane++) {
        CUresult own = pp_cuda.cuStreamSynchronize(stream->lanes[lane]);
        if (result == CUDA_SUCCESS || own == CUDA_ERROR_OUT_OF_MEMORY)
            result = own;
    }
    return translate(restore(mode, result));
}

static pp_status stream_poll(pp_device_stream *stream) {
    CUstreamCaptureMode mode = relax();
    CUresult result = restore(mode, pp_cuda.cuStreamQuery(stream->native));
    return result == CUDA_ERROR_NOT_READY ? PP_BUSY : translate(result);
}

/* No mode allows a query of a stream that is itself being captured. */
static pp_status stream_check(pp_device_stream *stream) {
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult result = pp_cuda.cuStreamIsCapturing(stream->native, &capture);
    if (result != CUDA_SUCCESS)
        return translate(result);
    if (capture != CU_STREAM_CAPTURE_STATUS_NONE)
        return PP_BUSY;
    pp_status status = stream_poll(stream);
    return status == PP_BUSY ? PP_OK : status;
}

/* Makes what comes next on `later` wait for all that is now on `earlier`. */
static CUresult link_lanes(const cuda_stream *stream, CUstream earlier, CUstream later) {
    CUresult result = pp_cuda.cuEventRecord(stream->link, earlier);
    return result == CUDA_SUCCESS ? pp_cuda.cuStreamWaitEvent(later, stream->link, 0) : result;
}

static CUresult issue_barrier(const cuda_stream *stream, CUstream lane) {
    CUresult result = CUDA_SUCCESS;
    for (unsigned other = 0; other < stream->lane_count && result == CUDA_SUCCESS; other++)
        if (stream->lanes[other] != lane)
            result = link_lanes(stream, stream->lanes[other], lane);
    for (unsigned other = 0; other < stream->lane_count && result == CUDA_SUCCESS; other++)
        if (stream->lanes[other] != lane)
            result = link_lanes(stream, lane, stream->lanes[other]);
    return result;
}

static CUresult issue(const cuda_stream *stream, CUstream lane, const pp_submission *submission) {
    const pp_command *command = submission->command;
    const pp_kernel *kernel = command->kernel.function;
    switch (command->kind) {
    case PP_COMMAND_KERNEL:
        return pp_cuda.cuLaunchKernel(kernel->function, command->kernel.groups, 1, 1,
                                      kernel->group_size, 1, 1, 0, lane, command->kernel.arguments,
                                      NULL);
    case PP_COMMAND_FILL:
        return pp_cuda.cuMemsetD8Async((uintptr_t)command->fill.memory, command->fill.value,
                                       command->fill.size, lane);
    case PP_COMMAND_WAIT:
        return submission->wait_count ? CUDA_SUCCESS : issue_barrier(stream, lane);
    case PP_COMMAND_BARRIER:
        return issue_barrier(stream, lane);
    }
    return CUDA_ERROR_INVALID_VALUE;
}

static pp_status stream_submit(pp_device_stream *base, const pp_submission *submission) {
    cuda_stream *stream = (cuda_stream *)base;
    CUstream lane = stream->lanes[base->submitted & (base->lanes - 1)];
    bool pushed;
    CUresult result = enter(base->context, &pushed);
    for (uint32_t index = 0; index < submission->wait_count && result == CUDA_SUCCESS; index++)
        result = pp_cuda.cuStreamWaitEvent(lane, submission->waits[index], 0);
    if (result == CUDA_SUCCESS)
        result = issue(stream, lane, submission);
    if (result == CUDA_SUCCESS && submission->signal)
        result = pp_cuda.cuEventRecord(submission->signal, lane);
    return leave(pushed, result);
}

static pp_status slab_create(pp_context *context, pp_device_slab *slab) {
    (void)context;
    slab->native = NULL;
    return PP_OK;
}

static void slab_destroy(void *slab) {
    (void)slab;
}

static void event_destroy(void *event) {
    pp_cuda.cuEventDestroy(event);
}

static pp_status event_query(void *event, bool *complete) {
    CUstreamCaptureMode mode = relax();
    CUresult result = restore(mode, pp_cuda.cuEventQuery(event));
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY)
        return translate(result);
    *complete = result == CUDA_SUCCESS;
    return PP_OK;
}

static pp_status event_wait(void *event) {
    CUstreamCaptureMode mode = relax();
    return translate(restore(mode, pp_cuda.cuEventSynchronize(event)));
}

static pp_status event_elapsed(pp_context *context, void *start, void *end, int64_t *nanoseconds) {
    float milliseconds = 0;
    bool pushed;
    CUresult result = enter(context, &pushed);
    if (result == CUDA_SUCCESS)
        result = pp_cuda.cuEventElapsedTime(&milliseconds, start, end);
    if (result == CUDA_SUCCESS)
        *nanoseconds = (int64_t)(milliseconds * 1e6 + (milliseconds < 0 ? -0.5 : 0.5));
    return leave(pushed, result);
}

const pp_driver pp_cuda_driver = {
    .context_size = sizeof(cuda_context),
    .stream_size = sizeof(cuda_stream),
    .device_count = device_count,
    .device_current = device_current,
    .context_open = context_open,
    .context_close = context_close,
    .context_state = context_state,
    .memory_allocate = memory_allocate,
    .memory_free = memory_free,
    .kernel_load = kernel_load,
    .kernel_unload = kernel_unload,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .stream_synchronize = stream_synchronize,
    .stream_poll = stream_poll,
    .stream_check = stream_check,
    .stream_submit = stream_submit,
    .slab_create = slab_create,
    .slab_destroy = slab_destroy,
    .event_create = event_create,
    .event_destroy = event_destroy,
    .event_query = event_query,
    .event_wait = event_wait,
    .event_elapsed = event_elapsed,
};
