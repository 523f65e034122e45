/* Usage: half_made [context|kernel]
 *
 *   context   v1 reports success for a context whose command list the driver refused, and later
 *             destroys the null list
 *   kernel    in v2, a kernel that the driver refused keeps its program alive for good */
#include "traced_queue.h"

ON(fail_list, ze_command_list_create_immediate_params_t,
   if (fails("context")) *call->paltdesc = NULL)
ON(fail_kernel, ze_kernel_create_params_t, if (fails("kernel")) *call->pdesc = NULL)

int main(int count, char **arguments) {
    traced_queue(false);
    zel_core_callbacks_t before = {.CommandList.pfnCreateImmediateCb = fail_list,
                                   .Kernel.pfnCreateCb = fail_kernel};
    zel_tracer_handle_t tracer = new_tracer();
    MUST(zelTracerSetPrologues(tracer, &before));
    MUST(zelTracerSetEnabled(tracer, true));
    failing = count > 1 ? arguments[1] : "";

    MUST(urContextCreate(1, &device, NULL, &context));
    ur_program_handle_t program = empty_program();
    ur_kernel_handle_t kernel;
    ur_result_t result = urKernelCreate(program, "empty", &kernel);
    MUST(!result && urKernelRelease(kernel));
    MUST(urProgramRelease(program));
    urContextRelease(context);
    printf("making the kernel returned %d, and %d modules are left\n", result, live_modules);
    return 0;
}
