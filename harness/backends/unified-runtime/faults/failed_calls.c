/* Usage: failed_calls pool|event|fill|synchronize
 *
 * Has the driver refuse one such call, goes on as a user would, and releases everything. The fill
 * whose event cannot be made has a wait list, which it then never releases. */
#include "traced_queue.h"

#include <unistd.h>

ON(fail_pool, ze_event_pool_create_params_t, if (fails("pool")) *call->pdesc = NULL)
ON(fail_event, ze_event_create_params_t, if (fails("event")) *call->pdesc = NULL)
ON(fail_fill, ze_command_list_append_memory_fill_params_t, if (fails("fill")) *call->pptr = NULL)
ON(fail_synchronize, ze_command_list_host_synchronize_params_t,
   if (fails("synchronize")) *call->ptimeout = 0)
ON(destroying_pool, ze_event_pool_destroy_params_t,
   printf("destroying %s pool with %d events alive\n", *call->phEventPool ? "a" : "a null",
          live_events))

static void trace_failures(void) {
    zel_core_callbacks_t before = {
        .EventPool = {.pfnCreateCb = fail_pool, .pfnDestroyCb = destroying_pool},
        .Event.pfnCreateCb = fail_event,
        .CommandList.pfnAppendMemoryFillCb = fail_fill,
    };
    zel_tracer_handle_t tracer = new_tracer();
    MUST(zelTracerSetPrologues(tracer, &before));
    MUST(zelTracerCommandListHostSynchronizeRegisterCallback(tracer, ZEL_REGISTER_PROLOGUE,
                                                             fail_synchronize));
    MUST(zelTracerSetEnabled(tracer, true));
}

static void fail_to_finish(ur_queue_handle_t queue) {
    ze_event_handle_t stall = stalled_fill(queue, NULL);
    failing = "synchronize";
    printf("finish returned %d\n", urQueueFinish(queue));
    MUST(zeEventHostSignal(stall));
    alarm(2);
    printf("the second finish returned %d\n", urQueueFinish(queue));
}

int main(int count, char **arguments) {
    const char *kind = count > 1 ? arguments[1] : "pool";
    ur_queue_handle_t queue = traced_queue(true);
    trace_failures();
    if (is(kind, "synchronize")) {
        fail_to_finish(queue);
        return 0;
    }
    ur_event_handle_t event = NULL;
    ur_event_handle_t earlier = NULL;
    if (is(kind, "event"))
        MUST(fill(queue, &earlier));
    failing = kind;
    ur_result_t result = urEnqueueUSMFill(queue, memory, 1, "", 64, earlier != NULL,
                                          earlier ? &earlier : NULL, &event);
    printf("the fill returned %d and %s its output\n", result, event ? "wrote" : "left");
    MUST(fill(queue, &event));
    MUST(urQueueFinish(queue));
    MUST(urEventRelease(event));
    MUST(earlier && urEventRelease(earlier));
    MUST(urQueueRelease(queue));
    MUST(urUSMFree(context, memory));
    MUST(urContextRelease(context));
    printf("%d pools and %d events are left\n", live_pools, live_events);
    return 0;
}
