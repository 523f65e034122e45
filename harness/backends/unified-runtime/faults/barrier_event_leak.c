/* In the v1 adapter, a barrier on an in-order queue that has a wait list and no output event leaves
 * one of the driver's events alive for good. */
#include "traced_queue.h"

int main(void) {
    ur_queue_handle_t queue = traced_queue(false);
    for (int round = 0; round < 1000; round++) {
        ur_event_handle_t awaited;
        ze_event_handle_t stall = stalled_fill(queue, &awaited);
        MUST(urEnqueueEventsWaitWithBarrier(queue, 1, &awaited, NULL));
        MUST(zeEventHostSignal(stall));
        MUST(urEventRelease(awaited));
        MUST(urQueueFinish(queue));
        MUST(zeEventDestroy(stall));
    }
    printf("%d events after 1000 barriers\n", live_events);
    return 0;
}
