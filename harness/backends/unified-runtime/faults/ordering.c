/* Usage: ordering finish|barrier
 *
 * On an out-of-order queue whose first command does not end:
 *   finish    waits for a second command, and then calls urQueueFinish, which must not return
 *   barrier   enqueues a barrier and then more commands, none of which may run */
#include "traced_queue.h"

#include <unistd.h>

static bool is_complete(ur_event_handle_t event) {
    ur_event_status_t state;
    MUST(urEventGetInfo(event, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    return state == UR_EVENT_STATUS_COMPLETE;
}

static void finish(ur_queue_handle_t queue, ur_event_handle_t first) {
    ur_event_handle_t last;
    MUST(fill(queue, &last));
    MUST(urEventWait(1, &last));
    alarm(2);
    MUST(urQueueFinish(queue));
    printf("after finish, the first command is %s\n", is_complete(first) ? "complete" : "pending");
}

static void barrier(ur_queue_handle_t queue) {
    ur_event_handle_t later[8];
    int overtook = 0;
    MUST(urEnqueueEventsWaitWithBarrier(queue, 0, NULL, NULL));
    for (int i = 0; i < 8; i++)
        MUST(fill(queue, &later[i]));
    usleep(100000); /* for hardware to run them */
    for (int i = 0; i < 8; i++)
        overtook += is_complete(later[i]);
    printf("%d of 8 commands ran past the barrier\n", overtook);
}

int main(int count, char **arguments) {
    ur_queue_handle_t queue = traced_queue(true);
    ur_event_handle_t first;
    ze_event_handle_t stall = stalled_fill(queue, &first);
    if (count > 1 && is(arguments[1], "barrier"))
        barrier(queue);
    else
        finish(queue, first);
    return zeEventHostSignal(stall);
}
