/* In the v1 adapter, a barrier that waits only for the latest event of its in-order queue is given
 * that event. Once such handles have been released, a wait on the first one aborts. */
#include "traced_queue.h"

int main(void) {
    ur_queue_handle_t queue = traced_queue(false);
    for (int round = 0; round < 1000; round++) {
        ur_event_handle_t held, brief;
        MUST(urEnqueueEventsWaitWithBarrier(queue, 0, NULL, &held));
        for (int repeat = 0; repeat < 2; repeat++) {
            MUST(urEnqueueEventsWaitWithBarrier(queue, 1, &held, &brief));
            MUST(urEventWait(1, &brief));
            MUST(urEventRelease(brief));
        }
        MUST(urEventWait(1, &held));
        MUST(urEventRelease(held));
    }
    return 0;
}
