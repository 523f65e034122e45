/* Usage: reclaiming fills|barriers|stalled|burst
 *
 * Prints what the driver holds after each 10,000 commands.
 *   fills      in order, with no output event
 *   barriers   out of order, with no output event
 *   stalled    out of order, behind one fill that does not end
 *   burst      the events are held until the end, and then released */
#include "traced_queue.h"

enum {
    COMMANDS = 10000
};

int main(int count, char **arguments) {
    const char *load = count > 1 ? arguments[1] : "fills";
    ur_queue_handle_t queue = traced_queue(is(load, "barriers") || is(load, "stalled"));
    ze_event_handle_t stall = is(load, "stalled") ? stalled_fill(queue, NULL) : NULL;
    static ur_event_handle_t held[COMMANDS];
    for (int round = 1; round <= (is(load, "fills") ? 10 : 1); round++) {
        for (int i = 0; i < COMMANDS; i++)
            MUST(is(load, "barriers") ? urEnqueueEventsWaitWithBarrier(queue, 0, NULL, NULL)
                                      : fill(queue, is(load, "burst") ? &held[i] : NULL));
        if (is(load, "burst")) {
            MUST(urQueueFinish(queue));
            for (int i = 0; i < COMMANDS; i++)
                MUST(urEventRelease(held[i]));
        }
        printf("%d commands: %d pools, %d events\n", round * COMMANDS, live_pools, live_events);
    }
    if (stall)
        MUST(zeEventHostSignal(stall));
    return urQueueFinish(queue);
}
