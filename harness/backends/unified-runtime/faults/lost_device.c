/* Usage: lost_device [healthy]
 *
 * Releases everything after the simulated driver has lost the device. The driver's objects may be
 * left to the lost context, but the library's own may not. Each adapter gives up on the queue at
 * the first error, so the launch keeps its kernel, and that its program, for good. */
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
    uint32_t references;
    MUST(urProgramGetInfo(program, UR_PROGRAM_INFO_REFERENCE_COUNT, sizeof references, &references,
                          NULL));
    printf("%u references keep the program from being freed\n", references - 1);
    urProgramRelease(program);
    urUSMFree(context, memory);
    urContextRelease(context);
    return 0;
}
