/* Usage: ignored_errors [reset|query]
 *
 * Has the driver fail one such call, and asks after a command that cannot have run. v1 reuses an
 * event whose reset failed, and v2 takes a failed query for completion. */
#include "traced_queue.h"

#include <unistd.h>

static ze_event_handle_t never_reset;
ON(fail_reset, ze_event_host_reset_params_t, if (fails("reset")) *call->phEvent = never_reset)
ON(after_reset, ze_event_host_reset_params_t, if (result) puts("a reset failed"))
ON(after_query, ze_event_query_status_params_t,
   if (result == ZE_RESULT_ERROR_DEVICE_LOST) puts("a query failed"))

static void trace_failures(void) {
    /* The driver refuses to reset a counter-based event. */
    ze_event_pool_counter_based_exp_desc_t counter_based = {
        .stype = ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC,
        .flags = ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_IMMEDIATE};
    never_reset = driver_event(&counter_based);
    zel_core_callbacks_t before = {.Event.pfnHostResetCb = fail_reset};
    zel_core_callbacks_t after = {
        .Event = {.pfnHostResetCb = after_reset, .pfnQueryStatusCb = after_query}};
    zel_tracer_handle_t tracer = new_tracer();
    MUST(zelTracerSetPrologues(tracer, &before));
    MUST(zelTracerSetEpilogues(tracer, &after));
    MUST(zelTracerSetEnabled(tracer, true));
}

int main(int count, char **arguments) {
    ur_queue_handle_t queue = traced_queue(true);
    trace_failures();
    ur_event_handle_t event;
    MUST(fill(queue, &event));
    MUST(urQueueFinish(queue));
    failing = count > 1 ? arguments[1] : "";
    MUST(urEventRelease(event));

    stalled_fill(queue, &event);
    if (fails("query"))
        lose_contexts();
    ur_event_status_t state;
    MUST(urEventGetInfo(event, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    printf("the event is %s\n", state == UR_EVENT_STATUS_COMPLETE ? "complete" : "pending");
    _exit(0); /* the fill never ends */
}
