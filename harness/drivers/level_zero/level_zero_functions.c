/* A descriptor is given as its fields that matter, and a wait list as one event or 0. */
#include "drivers/level_zero/level_zero_functions.h"

#define POINTER(index) ((void *)arguments[index])

pp_ze_platform pp_ze_loaded;

static int create_context(const uintptr_t *arguments) {
    ze_context_desc_t description = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    return PP_ZE(zeContextCreate, pp_ze_loaded.driver, &description, POINTER(0));
}

static int create_list(const uintptr_t *arguments) {
    ze_command_queue_desc_t description = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                           .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    return PP_ZE(zeCommandListCreateImmediate, POINTER(0), pp_ze_loaded.devices[arguments[1]],
                 &description, POINTER(2));
}

static int create_event_pool(const uintptr_t *arguments) {
    ze_event_pool_desc_t description = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                        .flags = (uint32_t)arguments[1],
                                        .count = (uint32_t)arguments[2]};
    return PP_ZE(zeEventPoolCreate, POINTER(0), &description, 0, NULL, POINTER(3));
}

static int create_event(const uintptr_t *arguments) {
    ze_event_desc_t description = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                   .index = (uint32_t)arguments[1],
                                   .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                                   .wait = ZE_EVENT_SCOPE_FLAG_HOST};
    return PP_ZE(zeEventCreate, POINTER(0), &description, POINTER(2));
}

static int append_barrier(const uintptr_t *arguments) {
    ze_event_handle_t wait = POINTER(2);
    return PP_ZE(zeCommandListAppendBarrier, POINTER(0), POINTER(1), wait != NULL,
                 wait ? &wait : NULL);
}

static int append_wait(const uintptr_t *arguments) {
    ze_event_handle_t wait = POINTER(1);
    return PP_ZE(zeCommandListAppendWaitOnEvents, POINTER(0), 1, &wait);
}

#define PLAIN_FUNCTIONS(X)                                                                         \
    X(zeDeviceGetStatus, "d", pp_ze_loaded.devices[arguments[0]])                                  \
    X(zeContextDestroy, "i", POINTER(0))                                                           \
    X(zeContextGetStatus, "i", POINTER(0))                                                         \
    X(zeCommandListDestroy, "i", POINTER(0))                                                       \
    X(zeCommandListAppendSignalEvent, "ii", POINTER(0), POINTER(1))                                \
    X(zeCommandListAppendEventReset, "ii", POINTER(0), POINTER(1))                                 \
    X(zeEventPoolDestroy, "i", POINTER(0))                                                         \
    X(zeEventDestroy, "i", POINTER(0))                                                             \
    X(zeEventHostSignal, "i", POINTER(0))                                                          \
    X(zeEventHostReset, "i", POINTER(0))                                                           \
    X(zeEventHostSynchronize, "ii", POINTER(0), arguments[1])                                      \
    X(zeEventQueryStatus, "i", POINTER(0))

#define DEFINE(name, signature, ...)                                                               \
    static int call_##name(const uintptr_t *arguments) {                                           \
        return PP_ZE(name, __VA_ARGS__);                                                           \
    }
PLAIN_FUNCTIONS(DEFINE)

#define LIST(name, signature, ...) {#name, signature, call_##name},
const pp_driver_function pp_level_zero_functions[] = {
    {"zeContextCreate", "H", create_context},
    {"zeCommandListCreateImmediate", "idH", create_list},
    {"zeEventPoolCreate", "iiiH", create_event_pool},
    {"zeEventCreate", "iiH", create_event},
    {"zeCommandListAppendBarrier", "iii", append_barrier},
    {"zeCommandListAppendWaitOnEvents", "ii", append_wait},
    PLAIN_FUNCTIONS(LIST){NULL, NULL, NULL}};
