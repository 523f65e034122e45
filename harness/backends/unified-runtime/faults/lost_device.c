/* Usage: lost_device [healthy]
 *
 * Releases everything after the simulated driver has lost the device. Each adapter gives up at the
 * first error: v1 then destroys a pool that has events, and v2 keeps its kernel's module. */
#include "traced_queue.h"

int main(int count, char **arguments) {
    static const size_t zero = 0, one = 1;
    ur_queue_handle_t queue = traced_queue(false);
    ur_program_handle_t program = empty_program();
    ur_kernel_handle_t kernel;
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
