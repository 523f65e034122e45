/* Bare calls to Level Zero, through its loader. It has no context ids, so a pick asks for the
 * status of the device and of the context. */
#include "rig.h"

#include <level_zero/ze_api.h>
#include <stdalign.h>
#include <stdatomic.h>

#define IN_ORDER_SINCE ZE_MAKE_VERSION(1, 7)
#define IN_ORDER_FLAG ZE_BIT(1) /* ZE_COMMAND_QUEUE_FLAG_IN_ORDER, which older headers lack */

static ze_device_handle_t device;
static ze_context_handle_t context;
static ze_kernel_handle_t kernel;
static void *lists[PP_RIG_STREAMS];
static ze_event_handle_t events[PP_RIG_MOST_THREADS][PP_RIG_STEP_EVENTS];
static bool in_order;
static bool needs_barriers; /* the only way to keep order before Level Zero 1.7 */

static struct { alignas(128) _Atomic uint64_t turn; } ring;

static void must(ze_result_t result) {
    pp_bench_check(result == ZE_RESULT_SUCCESS, "every call to succeed");
}

static void load_kernel(void) {
    const ze_module_desc_t source = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                     .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                     .inputSize = sizeof PP_RIG_IMAGE,
                                     .pInputModule = (const uint8_t *)PP_RIG_IMAGE};
    const ze_kernel_desc_t entry = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "nop"};
    ze_module_handle_t module;
    must(zeModuleCreate(context, device, &source, &module, NULL));
    must(zeKernelCreate(module, &entry, &kernel));
    must(zeKernelSetGroupSize(kernel, 1, 1, 1));
}

static void start(const pp_setting *setting) {
    in_order = !pp_rig_start(setting).out_of_order;
    ze_driver_handle_t driver;
    ze_api_version_t version;
    must(zeInit(ZE_INIT_FLAG_GPU_ONLY));
    must(zeDriverGet(&(uint32_t){1}, &driver));
    must(zeDeviceGet(driver, &(uint32_t){1}, &device));
    must(zeDriverGetApiVersion(driver, &version));
    must(zeContextCreate(driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC},
                         &context));
    load_kernel();

    needs_barriers = in_order && version < IN_ORDER_SINCE;
    const ze_command_queue_desc_t description = {
        .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
        .flags = in_order && !needs_barriers ? IN_ORDER_FLAG : 0,
        .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    for (size_t index = 0; index < PP_RIG_STREAMS; index++) {
        ze_command_list_handle_t list;
        must(zeCommandListCreateImmediate(context, device, &description, &list));
        lists[index] = list;
    }
}

static void pick(void *unused, unsigned thread, size_t repeats) {
    (void)unused, (void)thread;
    uintptr_t sum = 0;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        must(zeDeviceGetStatus(device));
        must(zeContextGetStatus(context));
        uint64_t turn = atomic_fetch_add_explicit(&ring.turn, 1, memory_order_relaxed);
        sum += (uintptr_t)lists[turn % PP_RIG_STREAMS];
    }
    pp_rig_picked(repeats, sum);
}

static double stream_pick(const pp_setting *setting) {
    start(setting);
    return pp_rig_time_picks(setting, pick, NULL, lists);
}

static void launch_kernel(unsigned thread, ze_event_handle_t signal) {
    const ze_group_count_t groups = {1, 1, 1};
    if (needs_barriers)
        must(zeCommandListAppendBarrier(lists[thread], NULL, 0, NULL));
    must(zeCommandListAppendLaunchKernel(lists[thread], kernel, &groups, signal, 0, NULL));
}

static void launch_kernels(void *unused, unsigned thread, size_t repeats) {
    (void)unused;
    while (repeats-- > 0)
        launch_kernel(thread, NULL);
}

static double launch(const pp_setting *setting) {
    start(setting);
    double time = pp_bench_time_threads(setting->threads, launch_kernels, NULL);
    /* The simulator refuses this if a command has not ended. */
    for (size_t index = 0; index < PP_RIG_STREAMS; index++)
        must(zeCommandListDestroy(lists[index]));
    return time;
}

/* In order, the last event shows that the step has ended. Otherwise that takes a barrier, with an
 * event of its own. */
static void run_steps(void *fences, unsigned thread, size_t repeats) {
    ze_event_handle_t *own = events[thread], fence = ((ze_event_handle_t *)fences)[thread];
    while (repeats-- > 0) {
        for (size_t index = 0; index < PP_RIG_STEP_EVENTS; index++)
            launch_kernel(thread, own[index]);
        if (in_order) {
            must(zeEventHostSynchronize(own[PP_RIG_STEP_EVENTS - 1], UINT64_MAX));
        } else {
            must(zeCommandListAppendBarrier(lists[thread], fence, 0, NULL));
            must(zeEventHostSynchronize(fence, UINT64_MAX));
            must(zeEventHostReset(fence));
        }
        for (size_t index = 0; index < PP_RIG_STEP_EVENTS; index++)
            must(zeEventHostReset(own[index]));
    }
}

static double event_step(const pp_setting *setting) {
    start(setting);
    ze_event_handle_t fences[PP_RIG_MOST_THREADS];
    for (unsigned thread = 0; thread < setting->threads; thread++) {
        const ze_event_pool_desc_t room = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                           .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                           .count = PP_RIG_STEP_EVENTS + 1};
        ze_event_pool_handle_t pool;
        must(zeEventPoolCreate(context, &room, 1, &device, &pool));
        ze_event_desc_t slot = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                .signal = ZE_EVENT_SCOPE_FLAG_HOST};
        for (; slot.index < PP_RIG_STEP_EVENTS; slot.index++)
            must(zeEventCreate(pool, &slot, &events[thread][slot.index]));
        must(zeEventCreate(pool, &slot, &fences[thread]));
    }
    return pp_bench_time_threads(setting->threads, run_steps, fences);
}

const pp_workload pp_workloads[] = {
    {"stream_pick", stream_pick}, {"launch", launch}, {"event_step", event_step}, {0}};
