/* Usage: ordering finish|racing-finish|barrier
 *
 * On an out-of-order queue whose first command does not end:
 *   finish          waits for a second command, and then calls urQueueFinish, which must not return
 *   racing-finish   it is enqueued while a finish waits, which must not then destroy its event
 *   barrier         enqueues a barrier and then more commands, none of which may run */
#include "traced_queue.h"

#include <pthread.h>
#include <unistd.h>

static bool is_complete(ur_event_handle_t event) {
    ur_event_status_t state;
    MUST(urEventGetInfo(event, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    return state == UR_EVENT_STATUS_COMPLETE;
}

static ur_queue_handle_t queue;

static ze_event_handle_t stall;

static void *stall_the_queue(void *unused) {
    stall = stalled_fill(queue, NULL);
    return unused;
}

static void stall_from_another_thread(void) {
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, stall_the_queue, NULL) || pthread_join(thread, NULL));
}

ON(synchronized, ze_command_list_host_synchronize_params_t, if (!stall) stall_from_another_thread())

static void race_with_finish(void) {
    zel_tracer_handle_t tracer = new_tracer();
    MUST(zelTracerCommandListHostSynchronizeRegisterCallback(tracer, ZEL_REGISTER_EPILOGUE,
                                                             synchronized));
    MUST(zelTracerSetEnabled(tracer, true));
    MUST(fill(queue, NULL));
    MUST(urQueueFinish(queue));
}

static void wait_for_another(void) {
    ur_event_handle_t last;
    MUST(fill(queue, &last));
    MUST(urEventWait(1, &last));
}

static void finish(void) {
    alarm(2);
    MUST(urQueueFinish(queue));
    puts("finish returned with a command pending");
}

static void barrier(void) {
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
    const char *fault = count > 1 ? arguments[1] : "finish";
    queue = traced_queue(true);
    if (is(fault, "racing-finish"))
        race_with_finish();
    else
        stall_the_queue(NULL);
    if (is(fault, "finish"))
        wait_for_another();
    if (is(fault, "barrier"))
        barrier();
    else
        finish();
    return zeEventHostSignal(stall);
}
