#include "rig.h"

static void run_on(pp_api api, void (*test)(test_rig *rig)) {
    static const char image[] = "the simulator runs no kernels";
    test_rig rig = {.api = api,
                    .kernel = {.kind = PP_COMMAND_KERNEL, .kernel.groups = 1},
                    .fill = {.kind = PP_COMMAND_FILL, .fill.size = 16}};
    unsigned devices = 0;
    /* First on the harness's account: a driver keeps what it allocates as it starts. */
    SUCCEEDS(pp_device_count(api, &devices));
    CU_ASSERT_EQUAL(devices, PP_SIMULATOR_DEVICES);

    pp_owner outer = pp_owner_swap(PP_OWNER_EVENT_POOL);
    SUCCEEDS(pp_context_open(api, 0, &rig.context));
    SUCCEEDS(pp_event_pool_create(rig.context, &rig.pool));
    SUCCEEDS(
        pp_kernel_load(rig.context, image, sizeof image, "nop", 1, &rig.kernel.kernel.function));
    SUCCEEDS(pp_memory_allocate(rig.context, rig.fill.fill.size, &rig.fill.fill.memory));
    test(&rig);
    pp_memory_free(rig.context, rig.fill.fill.memory);
    pp_kernel_unload(rig.kernel.kernel.function);
    pp_event_pool_release(rig.pool);
    pp_context_release(rig.context);
    pp_owner_swap(outer);

    bool shut_down = pp_simulator_count().late_calls > 0;
    for (pp_resource resource = PP_RESOURCE_CONTEXT; resource < PP_RESOURCE_COUNT; resource++)
        CU_ASSERT(shut_down || live(resource) == 0);
    pp_simulator_restore();
}

void on_each_api(void (*test)(test_rig *rig)) {
#ifdef PP_HAVE_CUDA
    run_on(PP_API_CUDA, test);
#endif
    run_on(PP_API_LEVEL_ZERO, test);
}

pp_queue *make_queue(test_rig *rig, pp_queue_options options) {
    pp_queue *queue = NULL;
    SUCCEEDS(pp_queue_create(rig->pool, &options, &queue));
    return queue;
}

pp_event *launch_kernel(test_rig *rig, pp_queue *queue) {
    pp_event *event = NULL;
    SUCCEEDS(pp_queue_launch(queue, &rig->kernel, NULL, 0, &event));
    return event;
}

uint64_t live(pp_resource resource) {
    return pp_simulator_count().live[resource];
}
