/* In the v1 adapter, commands with no output event make the driver's event pools grow for good. */
#include "traced_queue.h"

int main(void) {
    ur_queue_handle_t queue = traced_queue(0, (zel_core_callbacks_t){0});
    for (int commands = 1; commands <= 100000; commands++) {
        MUST(fill(queue, NULL));
        if (commands == 10000 || commands == 100000)
            printf("%d commands: %d pools, %d events\n", commands, live_pools, live_events);
    }
    return urQueueFinish(queue);
}
