/* The device layer on Level Zero. A stream is an immediate command list.
 *
 * A hang or a reset leaves a context lost, which any call may be the first to report. As the
 * programming guide says, none of its handles is used after that: it is destroyed with all that it
 * holds. */
#include "device/driver.h"

#include <level_zero/ze_api.h>

/* By value, so that a build with older headers still uses a newer driver's in-order lists. */
#define IN_ORDER_SINCE ZE_MAKE_VERSION(1, 7)
#define IN_ORDER_FLAG ZE_BIT(1) /* ZE_COMMAND_QUEUE_FLAG_IN_ORDER */

/* Null with a loader from before 1.6. */
/* NOLINTNEXTLINE(readability-redundant-declaration): newer headers have it, but not as weak */
__attribute__((weak)) ze_result_t zeCommandListHostSynchronize(ze_command_list_handle_t, uint64_t);

enum {
    MOST_DRIVERS = 16,
    MOST_DEVICES = 256,
    MOST_ENGINE_GROUPS = 16
};

typedef struct level_zero_context {
    pp_context base;
    ze_device_handle_t device;
    bool in_order_lists;
    uint32_t compute_group;
    uint32_t transfer_group;
} level_zero_context;

typedef struct level_zero_stream {
    pp_device_stream base;
    bool ordered_by_barriers; /* in order, on a list that is not */
    /* An event set aside for synchronising, so that teardown works when the driver has no more.
     * Unlike zeCommandListHostSynchronize, every version has it. Under synchronize_lock. */
    pp_device_slab fence_slab;
    void *fence;
    bool fence_used;
    bool fence_is_last; /* stream_poll has put it after all the work */
} level_zero_stream;

static pp_status translate(ze_result_t result) {
    switch (result) {
    case ZE_RESULT_SUCCESS:
        return PP_OK;
    case ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY:
    case ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY:
        return PP_EXHAUSTED;
    case ZE_RESULT_ERROR_UNSUPPORTED_FEATURE:
        return PP_UNSUPPORTED;
    default:
        return PP_DRIVER;
    }
}

typedef struct device_search {
    unsigned wanted; /* devices are numbered through all drivers */
    unsigned count;
    ze_driver_handle_t driver;
    ze_device_handle_t device;
} device_search;

static pp_status search_devices(device_search *search) {
    ze_result_t result = zeInit(ZE_INIT_FLAG_GPU_ONLY);
    if (result == ZE_RESULT_ERROR_UNINITIALIZED)
        return PP_UNSUPPORTED;
    ze_driver_handle_t drivers[MOST_DRIVERS];
    uint32_t driver_count = 0;
    if (result == ZE_RESULT_SUCCESS)
        result = zeDriverGet(&driver_count, NULL);
    if (driver_count > MOST_DRIVERS)
        driver_count = MOST_DRIVERS;
    if (result == ZE_RESULT_SUCCESS && driver_count)
        result = zeDriverGet(&driver_count, drivers);
    for (uint32_t index = 0; index < driver_count && result == ZE_RESULT_SUCCESS; index++) {
        ze_device_handle_t devices[MOST_DEVICES];
        uint32_t count = MOST_DEVICES;
        result = zeDeviceGet(drivers[index], &count, devices);
        if (result == ZE_RESULT_SUCCESS && search->wanted >= search->count &&
            search->wanted - search->count < count) {
            search->driver = drivers[index];
            search->device = devices[search->wanted - search->count];
        }
        search->count += count;
    }
    return translate(result);
}

static pp_status device_count(unsigned *count) {
    device_search search = {0};
    pp_status status = search_devices(&search);
    if (status == PP_OK)
        *count = search.count;
    return status;
}

static pp_status device_current(unsigned *device) {
    *device = 0;
    return PP_OK;
}

static pp_status find_engines(level_zero_context *context) {
    ze_command_queue_group_properties_t groups[MOST_ENGINE_GROUPS] = {0};
    uint32_t count = MOST_ENGINE_GROUPS;
    for (uint32_t index = 0; index < count; index++)
        groups[index].stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES;
    ze_result_t result = zeDeviceGetCommandQueueGroupProperties(context->device, &count, groups);
    if (result != ZE_RESULT_SUCCESS)
        return translate(result);
    uint32_t compute = count, copy = count;
    for (uint32_t index = count; index-- > 0;) {
        if (groups[index].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE)
            compute = index;
        else if (groups[index].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY)
            copy = index;
    }
    context->compute_group = compute;
    context->transfer_group = copy < count ? copy : compute;
    return compute < count ? PP_OK : PP_UNSUPPORTED;
}

static ze_device_handle_t device_of(const pp_context *context) {
    return ((const level_zero_context *)context)->device;
}

static bool is_device_lost(const pp_context *context) {
    return zeDeviceGetStatus(device_of(context)) == ZE_RESULT_ERROR_DEVICE_LOST;
}

/* Only the device's status shows a hang on Intel's driver, and only the context's shows a reset
 * that is over. */
static int ask_status(void *handle, unsigned long long *id) {
    (void)id;
    const pp_context *context = handle;
    if (PP_RARELY(is_device_lost(context)))
        return ZE_RESULT_ERROR_DEVICE_LOST;
    return (int)zeContextGetStatus(context->native);
}

static pp_status context_open(pp_context *base, unsigned device, void *green) {
    (void)green;
    level_zero_context *context = (level_zero_context *)base;
    device_search search = {.wanted = device};
    pp_status status = search_devices(&search);
    if (status != PP_OK)
        return status;
    if (!search.device)
        return PP_INVALID;
    context->device = search.device;

    const ze_context_desc_t description = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_api_version_t version = ZE_API_VERSION_1_0;
    ze_context_handle_t native = NULL;
    status = find_engines(context);
    if (status == PP_OK)
        status = translate(zeDriverGetApiVersion(search.driver, &version));
    /* After a reset, this is what makes the device usable again. */
    if (status == PP_OK && is_device_lost(base))
        status = PP_DRIVER;
    /* A plain context spans every device, and would be lost with any of them. */
    if (status == PP_OK)
        status =
            translate(zeContextCreateEx(search.driver, &description, 1, &search.device, &native));
    if (status == PP_OK)
        base->native = native;
    base->probe = (pp_context_probe){.ask = ask_status, .handle = base};
    context->in_order_lists = version >= IN_ORDER_SINCE;
    return status;
}

static void context_close(pp_context *context) {
    if (context->native && pp_context_observe(context) != PP_CONTEXT_GONE)
        zeContextDestroy(context->native);
}

/* Any call on a lost context says so, and this one changes nothing. */
static bool refuses_calls(const pp_context *context) {
    ze_memory_allocation_properties_t properties = {
        .stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
    return zeMemGetAllocProperties(context->native, context, &properties, NULL) ==
           ZE_RESULT_ERROR_DEVICE_LOST;
}

static pp_status context_state(pp_context *context, pp_context_state *state) {
    ze_result_t result = zeContextGetStatus(context->native);
    if (result == ZE_RESULT_ERROR_UNINITIALIZED)
        *state = PP_CONTEXT_GONE;
    else if (result != ZE_RESULT_ERROR_DEVICE_LOST)
        return translate(result);
    /* Intel's driver says that of every context while any of its devices is being reset. */
    else if (is_device_lost(context) || refuses_calls(context))
        *state = PP_CONTEXT_LOST;
    return PP_OK;
}

static pp_status memory_allocate(pp_context *context, size_t size, void **memory) {
    const ze_device_mem_alloc_desc_t description = {.stype =
                                                        ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void *address = NULL;
    ze_result_t result =
        zeMemAllocDevice(context->native, &description, size, 0, device_of(context), &address);
    if (result == ZE_RESULT_SUCCESS)
        *memory = address;
    return translate(result);
}

static void memory_free(pp_context *context, void *memory) {
    zeMemFree(context->native, memory);
}

static pp_status kernel_load(pp_kernel *kernel, const void *image, size_t size, const char *name) {
    const ze_module_desc_t source = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                     .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                     .inputSize = size,
                                     .pInputModule = image};
    const ze_kernel_desc_t entry = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
    ze_module_handle_t module = NULL;
    ze_kernel_handle_t function = NULL;
    ze_result_t result =
        zeModuleCreate(kernel->context->native, device_of(kernel->context), &source, &module, NULL);
    if (result == ZE_RESULT_SUCCESS) {
        kernel->module = module;
        result = zeKernelCreate(module, &entry, &function);
    }
    if (result == ZE_RESULT_SUCCESS) {
        kernel->function = function;
        result = zeKernelSetGroupSize(function, kernel->group_size, 1, 1);
    }
    return translate(result);
}

static void kernel_unload(pp_kernel *kernel) {
    if (kernel->function)
        zeKernelDestroy(kernel->function);
    if (kernel->module)
        zeModuleDestroy(kernel->module);
}

static pp_status slab_create(pp_context *context, pp_device_slab *slab) {
    const ze_event_pool_desc_t description = {
        .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
        .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE |
                 (slab->timed ? ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP : 0),
        .count = slab->capacity};
    ze_device_handle_t device = device_of(context);
    ze_event_pool_handle_t pool = NULL;
    ze_result_t result = zeEventPoolCreate(context->native, &description, 1, &device, &pool);
    if (result == ZE_RESULT_SUCCESS)
        slab->native = pool;
    return translate(result);
}

static void slab_destroy(void *slab) {
    zeEventPoolDestroy(slab);
}

static pp_status event_create(pp_context *context, const pp_device_slab *slab, uint32_t index,
                              void **created) {
    (void)context;
    const ze_event_desc_t description = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                         .index = index,
                                         .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                                         .wait = ZE_EVENT_SCOPE_FLAG_DEVICE};
    ze_event_handle_t event = NULL;
    ze_result_t result = zeEventCreate(slab->native, &description, &event);
    if (result == ZE_RESULT_SUCCESS)
        *created = event;
    return translate(result);
}

static void event_destroy(void *event) {
    zeEventDestroy(event);
}

static pp_status event_query(void *event, bool *complete) {
    ze_result_t result = zeEventQueryStatus(event);
    if (result != ZE_RESULT_SUCCESS && result != ZE_RESULT_NOT_READY)
        return translate(result);
    *complete = result == ZE_RESULT_SUCCESS;
    return PP_OK;
}

static pp_status event_wait(void *event) {
    return translate(zeEventHostSynchronize(event, UINT64_MAX));
}

static pp_status event_elapsed(pp_context *context, void *start, void *end, int64_t *nanoseconds) {
    /* With this structure type, timerResolution is in nanoseconds a tick. */
    ze_device_properties_t device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ze_kernel_timestamp_result_t first, second;
    ze_result_t result = zeDeviceGetProperties(device_of(context), &device);
    if (result == ZE_RESULT_SUCCESS)
        result = zeEventQueryKernelTimestamp(start, &first);
    if (result == ZE_RESULT_SUCCESS)
        result = zeEventQueryKernelTimestamp(end, &second);
    if (result != ZE_RESULT_SUCCESS)
        return translate(result);
    /* The counter wraps, so extend the sign of the difference from its valid bits. */
    unsigned unused_bits = (64 - device.kernelTimestampValidBits) % 64;
    uint64_t ticks = (second.global.kernelEnd - first.global.kernelEnd) << unused_bits;
    *nanoseconds = ((int64_t)ticks >> unused_bits) * (int64_t)device.timerResolution;
    return PP_OK;
}

static ze_command_queue_priority_t priority_of(int priority) {
    if (priority == 0)
        return ZE_COMMAND_QUEUE_PRIORITY_NORMAL;
    return priority < 0 ? ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH
                        : ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW;
}

static pp_status create_list(level_zero_stream *stream, const pp_device_stream_options *options) {
    const level_zero_context *context = (level_zero_context *)stream->base.context;
    ze_command_queue_desc_t description = {
        .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
        .ordinal = options->transfer ? context->transfer_group : context->compute_group,
        .flags = !options->out_of_order && context->in_order_lists ? IN_ORDER_FLAG : 0,
        .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
        .priority = priority_of(options->priority)};
    ze_command_list_handle_t list = NULL;
    ze_result_t result =
        zeCommandListCreateImmediate(context->base.native, context->device, &description, &list);
    /* The validation layer of a loader that is older than the driver refuses the flag. */
    if (result == ZE_RESULT_ERROR_INVALID_ENUMERATION && description.flags) {
        description.flags = 0;
        result = zeCommandListCreateImmediate(context->base.native, context->device, &description,
                                              &list);
    }
    if (result == ZE_RESULT_SUCCESS)
        stream->base.native = list;
    stream->ordered_by_barriers = !options->out_of_order && !description.flags;
    return translate(result);
}

static pp_status stream_create(pp_device_stream *base, const pp_device_stream_options *options) {
    level_zero_stream *stream = (level_zero_stream *)base;
    base->lanes = options->out_of_order ? 0 : 1;
    stream->fence_slab.capacity = 1;
    pp_status status = slab_create(base->context, &stream->fence_slab);
    if (status == PP_OK)
        status = event_create(base->context, &stream->fence_slab, 0, &stream->fence);
    return status == PP_OK ? create_list(stream, options) : status;
}

static void stream_destroy(pp_device_stream *base) {
    level_zero_stream *stream = (level_zero_stream *)base;
    if (base->native)
        zeCommandListDestroy(base->native);
    if (stream->fence)
        event_destroy(stream->fence);
    if (stream->fence_slab.native)
        slab_destroy(stream->fence_slab.native);
}

/* Work dies only with its device or the driver. After any other error it may still be running. */
static pp_status translate_wait(ze_result_t result) {
    if (result == ZE_RESULT_ERROR_DEVICE_LOST || result == ZE_RESULT_ERROR_UNINITIALIZED)
        return PP_DRIVER;
    if (result == ZE_RESULT_NOT_READY)
        return PP_BUSY;
    return result == ZE_RESULT_SUCCESS ? PP_OK : PP_EXHAUSTED;
}

/* If the fence has been used, it must have been seen to be signalled since. */
static ze_result_t append_fence(level_zero_stream *stream) {
    ze_result_t result = stream->fence_used ? zeEventHostReset(stream->fence) : ZE_RESULT_SUCCESS;
    if (result != ZE_RESULT_SUCCESS)
        return result;
    pthread_mutex_lock(&stream->base.submit_lock);
    result = zeCommandListAppendBarrier(stream->base.native, stream->fence, 0, NULL);
    pthread_mutex_unlock(&stream->base.submit_lock);
    stream->fence_used = result == ZE_RESULT_SUCCESS;
    return result;
}

/* Waits even for a fence of an earlier call: that call may have failed with the fence pending. */
static pp_status stream_synchronize(pp_device_stream *base) {
    level_zero_stream *stream = (level_zero_stream *)base;
    ze_result_t result = ZE_RESULT_SUCCESS;
    pthread_mutex_lock(&base->synchronize_lock);
    if (stream->fence_used)
        result = zeEventHostSynchronize(stream->fence, UINT64_MAX);
    if (result == ZE_RESULT_SUCCESS)
        result = append_fence(stream);
    if (result == ZE_RESULT_SUCCESS)
        result = zeEventHostSynchronize(stream->fence, UINT64_MAX);
    pthread_mutex_unlock(&base->synchronize_lock);
    return translate_wait(result);
}

/* Where it can, it asks the list itself, which needs no room for a command. */
static pp_status stream_poll(pp_device_stream *base) {
    level_zero_stream *stream = (level_zero_stream *)base;
    ze_result_t result = zeCommandListHostSynchronize
                             ? zeCommandListHostSynchronize(base->native, 0)
                             : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    if (result == ZE_RESULT_SUCCESS || result == ZE_RESULT_NOT_READY)
        return translate_wait(result);
    result = stream->fence_used ? zeEventQueryStatus(stream->fence) : ZE_RESULT_SUCCESS;
    if (result == ZE_RESULT_SUCCESS && !stream->fence_is_last) {
        result = append_fence(stream);
        stream->fence_is_last = result == ZE_RESULT_SUCCESS;
        if (stream->fence_is_last)
            result = zeEventQueryStatus(stream->fence);
    }
    return translate_wait(result);
}

/* A list has no fault of its own: it breaks with its context, which the caller has checked. */
static pp_status stream_check(pp_device_stream *stream) {
    (void)stream;
    return PP_OK;
}

static ze_result_t append_kernel(ze_command_list_handle_t list, const pp_submission *submission) {
    const pp_command *command = submission->command;
    pp_kernel *kernel = command->kernel.function;
    const ze_group_count_t groups = {command->kernel.groups, 1, 1};
    uint32_t count = command->kernel.argument_count;
    ze_result_t result = ZE_RESULT_SUCCESS;
    if (count)
        pthread_mutex_lock(&kernel->arguments_lock);
    for (uint32_t index = 0; index < count && result == ZE_RESULT_SUCCESS; index++)
        result =
            zeKernelSetArgumentValue(kernel->function, index, command->kernel.argument_sizes[index],
                                     command->kernel.arguments[index]);
    if (result == ZE_RESULT_SUCCESS)
        result = zeCommandListAppendLaunchKernel(list, kernel->function, &groups,
                                                 submission->signal, submission->wait_count,
                                                 (ze_event_handle_t *)submission->waits);
    if (count)
        pthread_mutex_unlock(&kernel->arguments_lock);
    return result;
}

/* Only the last call takes events, so that a failure leaves the device referring to none. */
static pp_status stream_submit(pp_device_stream *base, const pp_submission *submission) {
    const level_zero_stream *stream = (level_zero_stream *)base;
    const pp_command *command = submission->command;
    ze_command_list_handle_t list = base->native;
    ze_event_handle_t *waits = (ze_event_handle_t *)submission->waits;
    /* A barrier that has a wait list waits for nothing else. */
    bool after_all = stream->ordered_by_barriers ||
                     (command->kind == PP_COMMAND_BARRIER && submission->wait_count);
    ze_result_t result =
        submission->signal ? zeEventHostReset(submission->signal) : ZE_RESULT_SUCCESS;
    if (result == ZE_RESULT_SUCCESS && after_all)
        result = zeCommandListAppendBarrier(list, NULL, 0, NULL);
    if (result != ZE_RESULT_SUCCESS)
        return translate(result);
    if (command->kind == PP_COMMAND_KERNEL)
        result = append_kernel(list, submission);
    else if (command->kind == PP_COMMAND_FILL)
        result = zeCommandListAppendMemoryFill(list, command->fill.memory, &command->fill.value, 1,
                                               command->fill.size, submission->signal,
                                               submission->wait_count, waits);
    else
        result =
            zeCommandListAppendBarrier(list, submission->signal, submission->wait_count, waits);
    return translate(result);
}

const pp_driver pp_level_zero_driver = {
    .context_size = sizeof(level_zero_context),
    .stream_size = sizeof(level_zero_stream),
    .calls_report_loss = true,
    .device_count = device_count,
    .device_current = device_current,
    .context_open = context_open,
    .context_close = context_close,
    .context_state = context_state,
    .is_device_lost = is_device_lost,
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
