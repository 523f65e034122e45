/* Usage: ignored_errors zeEventHostReset|zeEventQueryStatus
 *
 * Has the simulated driver fail that call once, and asks after a command that cannot have run. v1
 * reuses an event whose reset failed, and v2 takes a failed query for completion. */
#include "traced_queue.h"

#include <unistd.h>

typedef void fail_calls(const char *call, uint64_t after, uint64_t times);

int main(int count, char **arguments) {
    ur_queue_handle_t queue = traced_queue(false);
    ur_event_handle_t event;
    MUST(fill(queue, &event));
    MUST(urQueueFinish(queue));
    if (count > 1)
        ((fail_calls *)driver_control("pp_simulator_fail"))(arguments[1], 0, 1);
    MUST(urEventRelease(event));

    stalled_fill(queue, &event);
    ur_event_status_t state;
    MUST(urEventGetInfo(event, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    printf("the event is %s\n", state == UR_EVENT_STATUS_COMPLETE ? "complete" : "pending");
    _exit(0); /* the fill never ends */
}
