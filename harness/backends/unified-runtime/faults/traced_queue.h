/* A queue of the adapter that UR_ADAPTERS_FORCE_LOAD names, with Level Zero's own tracing layer
 * counting what it asks of the driver. */
#ifndef POOLPROOF_TRACED_QUEUE_H
#define POOLPROOF_TRACED_QUEUE_H

#include <stdbool.h> /* ur_api.h uses bool without it */

#include <level_zero/layers/zel_tracing_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <ur_api.h>

#define MUST(call) ((call) ? (fprintf(stderr, "failed: %s\n", #call), exit(2)) : (void)0)

static int live_pools, live_events;

#define COUNTER(name, parameters, counter, step)                                                   \
    static void name(parameters *call, ze_result_t result, void *tracer, void **instance) {        \
        (void)call, (void)tracer, (void)instance;                                                  \
        (counter) += result == ZE_RESULT_SUCCESS ? (step) : 0;                                     \
    }
COUNTER(pool_created, ze_event_pool_create_params_t, live_pools, 1)
COUNTER(pool_destroyed, ze_event_pool_destroy_params_t, live_pools, -1)
COUNTER(event_created, ze_event_create_params_t, live_events, 1)
COUNTER(event_destroyed, ze_event_destroy_params_t, live_events, -1)

static ur_device_handle_t device;
static ur_context_handle_t context;
static void *memory;

/* `before` holds functions to call before the driver's. */
static inline ur_queue_handle_t traced_queue(ur_queue_flags_t flags, zel_core_callbacks_t before) {
    setenv("ZE_ENABLE_TRACING_LAYER", "1", 1);
    setenv("UR_L0_USE_IMMEDIATE_COMMANDLISTS", "1", 1);
    ur_adapter_handle_t adapter;
    ur_platform_handle_t platform;
    MUST(urLoaderInit(0, NULL));
    MUST(urAdapterGet(1, &adapter, NULL));
    MUST(urPlatformGet(adapter, 1, &platform, NULL));
    MUST(urDeviceGet(platform, UR_DEVICE_TYPE_GPU, 1, &device, NULL));

    zel_tracer_desc_t description = {ZEL_STRUCTURE_TYPE_TRACER_DESC, NULL, &live_pools};
    zel_core_callbacks_t after = {
        .EventPool = {.pfnCreateCb = pool_created, .pfnDestroyCb = pool_destroyed},
        .Event = {.pfnCreateCb = event_created, .pfnDestroyCb = event_destroyed},
    };
    zel_tracer_handle_t tracer;
    MUST(zelTracerCreate(&description, &tracer));
    MUST(zelTracerSetPrologues(tracer, &before));
    MUST(zelTracerSetEpilogues(tracer, &after));
    MUST(zelTracerSetEnabled(tracer, true));

    ur_queue_properties_t properties = {UR_STRUCTURE_TYPE_QUEUE_PROPERTIES, NULL, flags};
    ur_queue_handle_t queue;
    MUST(urContextCreate(1, &device, NULL, &context));
    MUST(urUSMDeviceAlloc(context, device, NULL, NULL, 64, &memory));
    MUST(urQueueCreate(context, device, &properties, &queue));
    return queue;
}

static inline ur_result_t fill(ur_queue_handle_t queue, ur_event_handle_t *event) {
    return urEnqueueUSMFill(queue, memory, 1, "", 64, 0, NULL, event);
}

#endif
