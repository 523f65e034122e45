/* Usage: lost_device [healthy]
 *
 * Releases everything after the simulated driver has lost the device. Each adapter gives up at the
 * first error: v1 then destroys a pool that has events, and v2 keeps its kernel's module. */
#include "traced_queue.h"

static int live_modules;
ON(module_created, ze_module_create_params_t, live_modules += !result)
ON(module_destroyed, ze_module_destroy_params_t, live_modules -= !result)

static void count_modules(void) {
    zel_core_callbacks_t after = {
        .Module = {.pfnCreateCb = module_created, .pfnDestroyCb = module_destroyed}};
    zel_tracer_handle_t tracer = new_tracer();
    MUST(zelTracerSetEpilogues(tracer, &after));
    MUST(zelTracerSetEnabled(tracer, true));
}

int main(int count, char **arguments) {
    static const uint32_t empty_spirv[] = {0x07230203, 0x10000, 0, 1, 0};
    static const size_t zero = 0, one = 1;
    ur_queue_handle_t queue = traced_queue(false);
    count_modules();
    ur_program_handle_t program;
    ur_kernel_handle_t kernel;
    MUST(urProgramCreateWithIL(context, empty_spirv, sizeof empty_spirv, NULL, &program));
    MUST(urProgramBuild(context, program, NULL));
    MUST(urKernelCreate(program, "empty", &kernel));
    MUST(urEnqueueKernelLaunch(queue, kernel, 1, &zero, &one, &one, 0, NULL, 0, NULL, NULL));

    if (count < 2 || !is(arguments[1], "healthy"))
        lose_contexts();
    printf("the queue's release returned %d\n", urQueueRelease(queue));
    urKernelRelease(kernel);
    urProgramRelease(program);
    urUSMFree(context, memory);
    urContextRelease(context);
    printf("%d modules are left\n", live_modules);
    return 0;
}
