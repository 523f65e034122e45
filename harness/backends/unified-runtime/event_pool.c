/* A pool is a context, where the library caches its events, with a kernel and some memory to fill.
 * An event is the library's own handle. */
#include "event_pool.h"
#include "library.h"

#include <stdlib.h>

enum {
    FILL_BYTES = 64
};

typedef struct context_pool {
    ur_context_handle_t context;
    ur_program_handle_t program;
    ur_kernel_handle_t kernel;
    void *memory[MOST_DEVICES];
} context_pool;

typedef struct device_queue {
    ur_queue_handle_t queue;
    ur_kernel_handle_t kernel;
    void *memory;
} device_queue;

/* A release gives up its reference even when it reports an error, so it cannot be made again, as
 * the interface would have it. Whatever such a call leaves behind shows as a leak. */
static pp_backend_status released(ur_result_t result) {
    (void)result;
    return PP_BACKEND_OK;
}

static pp_backend_status destroy(void *pool) {
    context_pool parts = *(context_pool *)pool;
    free(pool);
    for (size_t device = 0; device < MOST_DEVICES && parts.memory[device]; device++)
        urUSMFree(parts.context, parts.memory[device]);
    if (parts.kernel)
        urKernelRelease(parts.kernel);
    if (parts.program)
        urProgramRelease(parts.program);
    return parts.context ? released(urContextRelease(parts.context)) : PP_BACKEND_OK;
}

/* Keeps a handle only from a call that succeeds: the library may write one and then fail. */
#define MAKE(result, field, function, ...)                                                         \
    do {                                                                                           \
        __typeof__(field) handle = NULL;                                                           \
        if (!THEN(result, function(__VA_ARGS__, &handle)))                                         \
            (field) = handle;                                                                      \
    } while (0)

static pp_backend_status create(const pp_backend_event_options *options, void **pool) {
    if (options->devices > unified_device_count)
        return PP_BACKEND_INVALID;
    context_pool *made = calloc(1, sizeof *made);
    if (!made)
        return PP_BACKEND_NO_MEMORY;
    ur_result_t result = UR_RESULT_SUCCESS;
    MAKE(result, made->context, urContextCreate, options->devices, unified_devices, NULL);
    MAKE(result, made->program, urProgramCreateWithIL, made->context, options->kernel_image,
         options->kernel_size, NULL);
    THEN(result, urProgramBuild(made->context, made->program, NULL));
    MAKE(result, made->kernel, urKernelCreate, made->program, options->kernel_name);
    for (uint32_t device = 0; device < options->devices; device++)
        MAKE(result, made->memory[device], urUSMDeviceAlloc, made->context, unified_devices[device],
             NULL, NULL, FILL_BYTES);
    if (result)
        destroy(made);
    else
        *pool = made;
    return unified_status(result);
}

static pp_backend_status create_queue(void *pool, const pp_backend_queue_options *options,
                                      void **queue) {
    const context_pool *parts = pool;
    device_queue *made = malloc(sizeof *made);
    if (!made)
        return PP_BACKEND_NO_MEMORY;
    *made = (device_queue){.kernel = parts->kernel, .memory = parts->memory[options->device]};
    ur_queue_properties_t properties = {
        .stype = UR_STRUCTURE_TYPE_QUEUE_PROPERTIES,
        .flags = (options->out_of_order ? UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0) |
                 (options->profiling ? UR_QUEUE_FLAG_PROFILING_ENABLE : 0),
    };
    ur_result_t result =
        urQueueCreate(parts->context, unified_devices[options->device], &properties, &made->queue);
    if (result)
        free(made);
    else
        *queue = made;
    return unified_status(result);
}

static pp_backend_status destroy_queue(void *queue) {
    ur_queue_handle_t handle = ((device_queue *)queue)->queue;
    free(queue);
    return released(urQueueRelease(handle));
}

static ur_result_t enqueue(const device_queue *on, const pp_backend_command *command,
                           ur_event_handle_t *event) {
    static const size_t zero = 0, one = 1;
    uint32_t count = command->wait_count;
    const ur_event_handle_t *waits = count ? (const ur_event_handle_t *)command->waits : NULL;
    switch (command->kind) {
    case PP_BACKEND_COMMAND_KERNEL:
        return urEnqueueKernelLaunch(on->queue, on->kernel, 1, &zero, &one, &one, 0, NULL, count,
                                     waits, event);
    case PP_BACKEND_COMMAND_FILL:
        return urEnqueueUSMFill(on->queue, on->memory, 1, &zero, FILL_BYTES, count, waits, event);
    case PP_BACKEND_COMMAND_BARRIER:
        return urEnqueueEventsWaitWithBarrier(on->queue, count, waits, event);
    case PP_BACKEND_COMMAND_WAIT:
        return urEnqueueEventsWait(on->queue, count, waits, event);
    }
    return UR_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

static pp_backend_status launch(void *queue, const pp_backend_command *command, void **event) {
    return unified_status(enqueue(queue, command, (ur_event_handle_t *)event));
}

static pp_backend_status finish(void *queue) {
    return unified_status(urQueueFinish(((device_queue *)queue)->queue));
}

static pp_backend_status query(void *event, bool *complete) {
    ur_event_status_t state = UR_EVENT_STATUS_QUEUED;
    ur_result_t result =
        urEventGetInfo(event, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    *complete = state == UR_EVENT_STATUS_COMPLETE;
    return unified_status(result);
}

static pp_backend_status wait(void *event) {
    ur_event_handle_t handle = event;
    return unified_status(urEventWait(1, &handle));
}

static pp_backend_status release(void *event) {
    return released(urEventRelease(event));
}

static pp_backend_status native(void *event, void **handle) {
    ur_native_handle_t value = 0;
    ur_result_t result = urEventGetNativeHandle(event, &value);
    *handle = (void *)value;
    return unified_status(result);
}

static ur_result_t end_time(ur_event_handle_t event, uint64_t *time) {
    return urEventGetProfilingInfo(event, UR_PROFILING_INFO_COMMAND_END, sizeof *time, time, NULL);
}

static pp_backend_status elapsed(void *start, void *end, int64_t *nanoseconds) {
    uint64_t first = 0, second = 0;
    ur_result_t result = end_time(start, &first);
    THEN(result, end_time(end, &second));
    *nanoseconds = (int64_t)(second - first);
    return unified_status(result);
}

static const char *const capabilities[] = {
    "event_pool.level_zero",
    "event_pool.devices",
    "event_pool.out_of_order",
    "event_pool.fill",
    "event_pool.barrier",
    "event_pool.wait",
    NULL,
};

pp_backend_event_pool unified_event_pool = {
    .component = {sizeof unified_event_pool, capabilities, NULL},
    .create = create,
    .destroy = destroy,
    .create_queue = create_queue,
    .destroy_queue = destroy_queue,
    .launch = launch,
    .finish = finish,
    .query = query,
    .wait = wait,
    .release = release,
    .native = native,
    .elapsed = elapsed,
};
