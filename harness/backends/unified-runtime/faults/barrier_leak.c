/* In the v1 adapter, a command that follows a completed barrier on an out-of-order queue leaks two
 * small heap blocks. */
#include "traced_queue.h"

#include <malloc.h>

static long heap_after(ur_queue_handle_t queue, int rounds) {
    for (int i = 0; i < rounds; i++) {
        ur_event_handle_t barrier, command;
        MUST(urEnqueueEventsWaitWithBarrier(queue, 0, NULL, &barrier));
        MUST(urEventWait(1, &barrier));
        MUST(fill(queue, &command));
        MUST(urQueueFinish(queue));
        MUST(urEventRelease(barrier) || urEventRelease(command));
    }
    return (long)mallinfo2().uordblks;
}

int main(void) {
    ur_queue_handle_t queue = traced_queue(true);
    long before = heap_after(queue, 5000);
    printf("%ld bytes a round\n", (heap_after(queue, 5000) - before) / 5000);
    return 0;
}
