/* t:driver() on Level Zero. */
#include "drivers/level_zero/level_zero_functions.h"
#include "drivers/model/simulator.h"

#include <stdio.h>

enum {
    MOST_QUEUE_GROUPS = 16
};

/* A host-visible event with a pool to itself. */
typedef struct lone_event {
    ze_event_pool_handle_t pool;
    ze_event_handle_t event;
    uint64_t id;
} lone_event;

static _Atomic uintptr_t contexts[PP_DRIVER_MOST_DEVICES];

static const char *load(void) {
    return pp_ze_start(&pp_ze_loaded);
}

static int devices(void) {
    return (int)pp_ze_loaded.device_count;
}

static void recount(void) {
    load();
}

#define RESULT(name)                                                                               \
    { name, #name }

static const char *result_name(int result) {
    static const struct {
        ze_result_t code;
        const char *name;
    } results[] = {
        RESULT(ZE_RESULT_SUCCESS),
        RESULT(ZE_RESULT_NOT_READY),
        RESULT(ZE_RESULT_ERROR_DEVICE_LOST),
        RESULT(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY),
        RESULT(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY),
        RESULT(ZE_RESULT_ERROR_UNINITIALIZED),
        RESULT(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE),
        RESULT(ZE_RESULT_ERROR_INVALID_ARGUMENT),
        RESULT(ZE_RESULT_ERROR_INVALID_NULL_HANDLE),
        RESULT(ZE_RESULT_ERROR_INVALID_SIZE),
    };
    for (size_t index = 0; index < sizeof results / sizeof *results; index++)
        if ((int)results[index].code == result)
            return results[index].name;
    static _Thread_local char number[16];
    snprintf(number, sizeof number, "%#x", (unsigned)result);
    return number;
}

static int context(int device, uintptr_t *handle) {
    *handle = contexts[device];
    if (*handle)
        return ZE_RESULT_SUCCESS;
    ze_context_desc_t description = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_context_handle_t made;
    /* This is what makes a device usable again after a reset. */
    PP_ZE(zeDeviceGetStatus, pp_ze_loaded.devices[device]);
    TRY(PP_ZE(zeContextCreateEx, pp_ze_loaded.driver, &description, 1,
              &pp_ze_loaded.devices[device], &made));
    if (atomic_compare_exchange_strong(&contexts[device], handle, (uintptr_t)made))
        *handle = (uintptr_t)made;
    else
        PP_ZE(zeContextDestroy, made);
    return ZE_RESULT_SUCCESS;
}

static int priorities(int *lowest, int *highest) {
    *lowest = 1;
    *highest = -1;
    return ZE_RESULT_SUCCESS;
}

static int find_compute_group(int device, uint32_t *ordinal) {
    ze_command_queue_group_properties_t groups[MOST_QUEUE_GROUPS];
    uint32_t count = MOST_QUEUE_GROUPS;
    for (uint32_t index = 0; index < count; index++)
        groups[index] = (ze_command_queue_group_properties_t){
            .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES};
    TRY(PP_ZE(zeDeviceGetCommandQueueGroupProperties, pp_ze_loaded.devices[device], &count,
              groups));
    for (*ordinal = 0; *ordinal < count; ++*ordinal)
        if (groups[*ordinal].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE)
            return ZE_RESULT_SUCCESS;
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

static int create_stream(int device, int priority, uintptr_t *stream) {
    ze_command_queue_desc_t description = {
        .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
        .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
        .priority = priority < 0   ? ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH
                    : priority > 0 ? ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW
                                   : ZE_COMMAND_QUEUE_PRIORITY_NORMAL};
    uintptr_t own;
    TRY(context(device, &own));
    TRY(find_compute_group(device, &description.ordinal));
    return PP_ZE(zeCommandListCreateImmediate, (ze_context_handle_t)own,
                 pp_ze_loaded.devices[device], &description, (ze_command_list_handle_t *)stream);
}

static int destroy_stream(uintptr_t stream) {
    return PP_ZE(zeCommandListDestroy, (ze_command_list_handle_t)stream);
}

/* Copies between ordinary host memory, which outlasts whatever context the list belongs to. */
static int launch(uintptr_t stream, const pp_driver_facts *facts, pp_driver_mark *mark) {
    static const char one = 1;
    (void)facts;
    mark->written = &mark->byte;
    return PP_ZE(zeCommandListAppendMemoryCopy, (ze_command_list_handle_t)stream, &mark->byte, &one,
                 1, NULL, 0, NULL);
}

static int reset(int device) {
    pp_capability_require("simulator");
    contexts[device] = 0;
    pp_simulator_lose_device(device);
    return ZE_RESULT_SUCCESS;
}

static int create_lone_event(const pp_driver_facts *stream, lone_event *lone) {
    ze_event_pool_desc_t pool = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                 .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                 .count = 1};
    ze_event_desc_t event = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                             .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                             .wait = ZE_EVENT_SCOPE_FLAG_HOST};
    TRY(PP_ZE(zeEventPoolCreate, (ze_context_handle_t)stream->context, &pool, 1,
              &pp_ze_loaded.devices[stream->device], &lone->pool));
    ze_result_t result = PP_ZE(zeEventCreate, lone->pool, &event, &lone->event);
    if (result != ZE_RESULT_SUCCESS)
        PP_ZE(zeEventPoolDestroy, lone->pool);
    return result;
}

/* Through a barrier, since version 1.4 cannot wait for a list. */
static int synchronize(uintptr_t stream, const pp_driver_facts *facts) {
    lone_event end;
    TRY(create_lone_event(facts, &end));
    ze_result_t result =
        PP_ZE(zeCommandListAppendBarrier, (ze_command_list_handle_t)stream, end.event, 0, NULL);
    if (result == ZE_RESULT_SUCCESS)
        result = PP_ZE(zeEventHostSynchronize, end.event, UINT64_MAX);
    PP_ZE(zeEventDestroy, end.event);
    PP_ZE(zeEventPoolDestroy, end.pool);
    return result;
}

/* The event is left to its context: nothing says when the device has finished waiting on it. */
static int hold(lua_State *L, uintptr_t stream, const pp_driver_facts *facts, void **gate) {
    lone_event *lone = pp_handle_memory(L, 1, sizeof *lone);
    TRY(create_lone_event(facts, lone));
    pp_driver_facts event = {0};
    pp_driver_inspect(PP_RESOURCE_EVENT, (uintptr_t)lone->event, &event);
    lone->id = event.id;
    *gate = lone;
    return PP_ZE(zeCommandListAppendWaitOnEvents, (ze_command_list_handle_t)stream, 1,
                 &lone->event);
}

static void release(void *gate) {
    const lone_event *lone = gate;
    pp_driver_facts event;
    if (pp_driver_inspect(PP_RESOURCE_EVENT, (uintptr_t)lone->event, &event) &&
        event.id == lone->id)
        PP_ZE(zeEventHostSignal, lone->event);
}

extern const pp_driver_api pp_level_zero_api;

static const pp_driver_face face = {
    .api = &pp_level_zero_api,
    .load = load,
    .devices = devices,
    .recount = recount,
    .result_name = result_name,
    .functions = pp_level_zero_functions,
    .context = context,
    .priorities = priorities,
    .create_stream = create_stream,
    .destroy_stream = destroy_stream,
    .launch = launch,
    .reset = reset,
    .synchronize = synchronize,
    .hold = hold,
    .release = release,
};

PP_DRIVER_FACE(face)
