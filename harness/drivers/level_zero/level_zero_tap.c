/* The tap as a Level Zero driver: the real loader loads it, and it loads the real driver. */
#include "drivers/level_zero/level_zero_api.h"
#include "drivers/tap/forward.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_TABLE = 256,
    IN_ORDER_FLAG = 2 /* ZE_COMMAND_QUEUE_FLAG_IN_ORDER, which older headers lack */
};

static _Atomic uintptr_t devices[PP_TAP_DEVICES];
/* The real driver's, set as the loader starts. */
static __typeof__(zeContextGetStatus) *get_context_status;
static __typeof__(zeDeviceGetStatus) *get_device_status;

static void *find(const char *name) {
    static void *_Atomic driver;
    const char *path = getenv(PP_TAPPED_LEVEL_ZERO);
    if (!driver && path)
        driver = dlopen(path, RTLD_LAZY);
    return driver ? dlsym(driver, name) : NULL;
}

static uintptr_t result_at(const pp_tap_call *call, int index) {
    return *(uintptr_t *)call->arguments[index];
}

/* The harness lists the first driver's devices before any backend runs, so numbers are theirs. */
static void devices_listed(const pp_tap_call *call) {
    const uintptr_t *listed = (const uintptr_t *)call->arguments[2];
    uint32_t count = *(uint32_t *)call->arguments[1];
    for (uint32_t index = 0; listed && index < count && index < PP_TAP_DEVICES; index++)
        atomic_compare_exchange_strong(&devices[index], &(uintptr_t){0}, listed[index]);
}

static int number_of(uintptr_t device) {
    for (int index = 0; index < PP_TAP_DEVICES && devices[index]; index++)
        if (devices[index] == device)
            return index;
    return -1;
}

static void add_context(const pp_tap_call *call, uintptr_t context) {
    pp_tap_add(call->caller, PP_RESOURCE_CONTEXT, context, 0,
               (pp_driver_facts){.context = context, .device = -1});
}

static void context_created(const pp_tap_call *call) {
    add_context(call, result_at(call, 2));
}

static void context_created_for_devices(const pp_tap_call *call) {
    add_context(call, result_at(call, 4));
}

/* What a lost context holds may be left to it. Only the device's status shows a hang. */
static bool is_lost(uintptr_t context) {
    if (get_context_status &&
        get_context_status((ze_context_handle_t)context) == ZE_RESULT_ERROR_DEVICE_LOST)
        return true;
    for (int index = 0; get_device_status && index < PP_TAP_DEVICES && devices[index]; index++)
        if (get_device_status((ze_device_handle_t)devices[index]) == ZE_RESULT_ERROR_DEVICE_LOST)
            return true;
    return false;
}

static void destroying_context(const pp_tap_call *call) {
    pp_tap_remove(PP_RESOURCE_CONTEXT, call->arguments[0],
                  pp_tap_is_blameless(call) || is_lost(call->arguments[0]));
}

static void add_stream(const pp_tap_call *call, pp_driver_facts facts) {
    facts.context = call->arguments[0];
    facts.device = number_of(call->arguments[1]);
    facts.non_blocking = true;
    pp_tap_add(call->caller, PP_RESOURCE_STREAM, result_at(call, 3), facts.context, facts);
}

static void queue_created(const pp_tap_call *call) {
    const ze_command_queue_desc_t *description = (void *)call->arguments[2];
    add_stream(call, (pp_driver_facts){.in_order = description->flags & IN_ORDER_FLAG,
                                       .priority = pp_ze_priority(description->priority)});
}

static void list_created(const pp_tap_call *call) {
    add_stream(call, (pp_driver_facts){0});
}

static void event_pool_created(const pp_tap_call *call) {
    const ze_event_pool_desc_t *description = (void *)call->arguments[1];
    bool for_one_device = (uint32_t)call->arguments[2] == 1;
    pp_driver_facts facts = {.context = call->arguments[0],
                             .device = for_one_device ? number_of(result_at(call, 3)) : -1,
                             .host_visible = description->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                             .profiling = description->flags & PP_ZE_TIMESTAMP_FLAGS,
                             .pool = result_at(call, 4)};
    pp_tap_add(call->caller, PP_RESOURCE_EVENT_POOL, facts.pool, facts.context, facts);
}

static void destroying_event_pool(const pp_tap_call *call) {
    pp_tap_remove(PP_RESOURCE_EVENT_POOL, call->arguments[0], pp_tap_is_blameless(call));
}

static void event_created(const pp_tap_call *call) {
    pp_driver_facts facts = {.device = -1, .pool = call->arguments[0]};
    pp_tap_inspect(PP_RESOURCE_EVENT_POOL, facts.pool, &facts);
    facts.index = ((const ze_event_desc_t *)call->arguments[1])->index;
    pp_tap_add(call->caller, PP_RESOURCE_EVENT, result_at(call, 2), facts.pool, facts);
}

/* Defines a hook for a call that makes a device object, and gives it in argument `index`. */
#define OBJECT_CREATED(name, index)                                                                \
    static void name(const pp_tap_call *call) {                                                    \
        pp_tap_add(call->caller, PP_RESOURCE_DEVICE_OBJECT, result_at(call, index),                \
                   call->arguments[0], (pp_driver_facts){.device = -1});                           \
    }

OBJECT_CREATED(kernel_created, 2)
OBJECT_CREATED(device_object_created, 3)
OBJECT_CREATED(host_memory_allocated, 4)
OBJECT_CREATED(device_memory_allocated, 5)
OBJECT_CREATED(shared_memory_allocated, 6)

static void freeing(const pp_tap_call *call) {
    pp_tap_remove(PP_RESOURCE_DEVICE_OBJECT, call->arguments[1], true);
}

static void freeing_by_policy(const pp_tap_call *call) {
    pp_tap_remove(PP_RESOURCE_DEVICE_OBJECT, call->arguments[2], true);
}

static void extension_found(const pp_tap_call *call) {
    void **function = (void **)call->arguments[2];
    if (*function)
        *function = pp_tap_wrap((const char *)call->arguments[1], *function);
}

static const pp_tap_observer observers[] = {
    {"zeDriverGetExtensionFunctionAddress", .after = extension_found},
    {"zeDeviceGet", .after = devices_listed},
    {"zeContextCreate", .after = context_created},
    {"zeContextCreateEx", .after = context_created_for_devices},
    {"zeContextDestroy", .before = destroying_context},
    {"zeCommandListCreateImmediate", .after = queue_created},
    {"zeCommandQueueCreate", .after = queue_created},
    {"zeCommandListCreate", .after = list_created},
    {"zeCommandListDestroy", .before = pp_tap_destroying_stream},
    {"zeCommandQueueDestroy", .before = pp_tap_destroying_stream},
    {"zeEventPoolCreate", .after = event_pool_created},
    {"zeEventPoolDestroy", .before = destroying_event_pool},
    {"zeEventCreate", .after = event_created},
    {"zeEventDestroy", .before = pp_tap_destroying_event},
    {"zeMemAllocHost", .after = host_memory_allocated},
    {"zeMemAllocDevice", .after = device_memory_allocated},
    {"zeMemAllocShared", .after = shared_memory_allocated},
    {"zeMemFree", .before = freeing},
    {"zeMemFreeExt", .before = freeing_by_policy},
    {"zeImageCreate", .after = device_object_created},
    {"zeImageDestroy", .before = pp_tap_destroying_object},
    {"zeSamplerCreate", .after = device_object_created},
    {"zeSamplerDestroy", .before = pp_tap_destroying_object},
    {"zePhysicalMemCreate", .after = device_object_created},
    {"zePhysicalMemDestroy", .before = freeing},
    {"zeVirtualMemReserve", .after = device_object_created},
    {"zeVirtualMemFree", .before = freeing},
    {"zeModuleCreate", .after = device_object_created},
    {"zeModuleDestroy", .before = pp_tap_destroying_object},
    {"zeKernelCreate", .after = kernel_created},
    {"zeKernelDestroy", .before = pp_tap_destroying_object},
    {NULL, NULL, NULL},
};

PP_TAP_API(observers, find, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
           ZE_RESULT_ERROR_UNSUPPORTED_FEATURE)

/* The real driver knows how long the loader's table is, so only what it writes is passed on. */
static ze_result_t fill(const char *getter, ze_api_version_t version, void **table,
                        const char *const *names, size_t name_count) {
    pp_owner caller = pp_owner_swap(PP_OWNER_HARNESS);
    ze_result_t (*get)(ze_api_version_t, void **) = find(getter);
    void *entries[LONGEST_TABLE] = {0};
    /* A driver older than these headers lacks some getters, and then has none of their functions.
     */
    ze_result_t result = get                                ? get(version, entries)
                         : find("zeGetGlobalProcAddrTable") ? ZE_RESULT_SUCCESS
                                                            : ZE_RESULT_ERROR_UNINITIALIZED;
    for (size_t index = 0; table && index < LONGEST_TABLE; index++)
        if (entries[index])
            table[index] = pp_tap_wrap(index < name_count ? names[index] : "", entries[index]);
    for (size_t index = 0; index < name_count && index < LONGEST_TABLE; index++) {
        if (strcmp(names[index], "zeContextGetStatus") == 0)
            get_context_status = entries[index];
        else if (strcmp(names[index], "zeDeviceGetStatus") == 0)
            get_device_status = entries[index];
    }
    pp_owner_swap(caller);
    return result;
}

#define PP_ZE_FUNCTION(name) #name,
#define PP_ZE_TABLE(getter, ...)                                                                   \
    ze_result_t getter(ze_api_version_t version, void **table) {                                   \
        static const char *const names[] = {__VA_ARGS__};                                          \
        return fill(#getter, version, table, names, sizeof names / sizeof *names);                 \
    }
#define PP_ZE_TOOL_TABLE PP_ZE_TABLE
#include "level_zero_tables.inc"
