/* A queue of the adapter that UR_ADAPTERS_FORCE_LOAD names. Level Zero's own tracing layer counts
 * what that asks of the driver, and changes a call's arguments to stall it or make it fail. */
#ifndef POOLPROOF_TRACED_QUEUE_H
#define POOLPROOF_TRACED_QUEUE_H

#include <stdbool.h> /* ur_api.h uses bool without it */

#include <dlfcn.h>
#include <level_zero/layers/zel_tracing_api.h>
#include <level_zero/layers/zel_tracing_register_cb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ur_api.h>

#define MUST(call) ((call) ? (fprintf(stderr, "failed: %s\n", #call), exit(2)) : (void)0)

/* Defines a tracer's callback, in which `call` holds the arguments. */
#define ON(name, parameters, ...)                                                                  \
    static void name(parameters *call, ze_result_t result, void *data, void **instance) {          \
        (void)call, (void)result, (void)data, (void)instance;                                      \
        __VA_ARGS__;                                                                               \
    }

static int live_pools, live_events, live_modules;
ON(pool_created, ze_event_pool_create_params_t, live_pools += !result)
ON(pool_destroyed, ze_event_pool_destroy_params_t, live_pools -= !result)
ON(event_created, ze_event_create_params_t, live_events += !result)
ON(event_destroyed, ze_event_destroy_params_t, live_events -= !result)
ON(module_created, ze_module_create_params_t, live_modules += !result)
ON(module_destroyed, ze_module_destroy_params_t, live_modules -= !result)

static ze_event_handle_t next_fill_awaits;
ON(
    filling, ze_command_list_append_memory_fill_params_t, if (next_fill_awaits) {
        *call->pnumWaitEvents = 1;
        *call->pphWaitEvents = &next_fill_awaits;
    })

static ur_device_handle_t device;
static ur_context_handle_t context;
static void *memory;

static inline bool is(const char *text, const char *word) {
    return strcmp(text, word) == 0;
}

/* The kind of call that is to fail next, once. */
static const char *failing = "";

static inline bool fails(const char *kind) {
    bool now = is(failing, kind);
    failing = now ? "" : failing;
    return now;
}

/* Has the simulated driver reset the device, so that the contexts made so far are lost. */
static inline void lose_contexts(void) {
    void *simulator = dlopen(getenv("ZE_ENABLE_ALT_DRIVERS"), RTLD_NOW);
    void (*lose)(int device) = (void (*)(int))dlsym(simulator, "pp_simulator_lose_device");
    MUST(!lose);
    lose(0);
}

static inline zel_tracer_handle_t new_tracer(void) {
    zel_tracer_desc_t description = {ZEL_STRUCTURE_TYPE_TRACER_DESC, NULL, &live_pools};
    zel_tracer_handle_t tracer;
    MUST(zelTracerCreate(&description, &tracer));
    return tracer;
}

static inline ur_queue_handle_t new_queue(bool out_of_order) {
    ur_queue_properties_t properties = {
        .stype = UR_STRUCTURE_TYPE_QUEUE_PROPERTIES,
        .flags = out_of_order ? UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0,
    };
    ur_queue_handle_t queue;
    MUST(urQueueCreate(context, device, &properties, &queue));
    return queue;
}

static inline ur_queue_handle_t traced_queue(bool out_of_order) {
    setbuf(stdout, NULL);
    setenv("ZE_ENABLE_TRACING_LAYER", "1", 1);
    setenv("UR_L0_USE_IMMEDIATE_COMMANDLISTS", "1", 1);
    ur_adapter_handle_t adapter;
    ur_platform_handle_t platform;
    MUST(urLoaderInit(0, NULL));
    MUST(urAdapterGet(1, &adapter, NULL));
    MUST(urPlatformGet(adapter, 1, &platform, NULL));
    MUST(urDeviceGet(platform, UR_DEVICE_TYPE_GPU, 1, &device, NULL));

    zel_core_callbacks_t before = {.CommandList.pfnAppendMemoryFillCb = filling};
    zel_core_callbacks_t after = {
        .EventPool = {.pfnCreateCb = pool_created, .pfnDestroyCb = pool_destroyed},
        .Event = {.pfnCreateCb = event_created, .pfnDestroyCb = event_destroyed},
        .Module = {.pfnCreateCb = module_created, .pfnDestroyCb = module_destroyed},
    };
    zel_tracer_handle_t tracer = new_tracer();
    MUST(zelTracerSetPrologues(tracer, &before));
    MUST(zelTracerSetEpilogues(tracer, &after));
    MUST(zelTracerSetEnabled(tracer, true));

    MUST(urContextCreate(1, &device, NULL, &context));
    MUST(urUSMDeviceAlloc(context, device, NULL, NULL, 64, &memory));
    return new_queue(out_of_order);
}

static inline ur_program_handle_t empty_program(void) {
    static const uint32_t spirv_header[] = {0x07230203, 0x10000, 0, 1, 0};
    ur_program_handle_t program;
    MUST(urProgramCreateWithIL(context, spirv_header, sizeof spirv_header, NULL, &program));
    MUST(urProgramBuild(context, program, NULL));
    return program;
}

static inline ur_result_t fill(ur_queue_handle_t queue, ur_event_handle_t *event) {
    return urEnqueueUSMFill(queue, memory, 1, "", 64, 0, NULL, event);
}

/* An event that Unified Runtime knows nothing of. `extension` is for its pool, and may be null. */
static inline ze_event_handle_t driver_event(const void *extension) {
    ze_event_pool_desc_t one_slot = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, extension,
                                     ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
    ze_event_desc_t first_slot = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC};
    ur_native_handle_t native;
    ze_event_pool_handle_t pool;
    ze_event_handle_t event;
    MUST(urContextGetNativeHandle(context, &native));
    MUST(zeEventPoolCreate((ze_context_handle_t)native, &one_slot, 0, NULL, &pool));
    MUST(zeEventCreate(pool, &first_slot, &event));
    return event;
}

/* Enqueues a fill that does not end until the result is signalled. */
static inline ze_event_handle_t stalled_fill(ur_queue_handle_t queue, ur_event_handle_t *event) {
    ze_event_handle_t stall = driver_event(NULL);
    next_fill_awaits = stall;
    MUST(fill(queue, event));
    next_fill_awaits = NULL;
    return stall;
}

#endif
