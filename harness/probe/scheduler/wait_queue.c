#include "probe/scheduler/wait_queue.h"

#include "probe/memory/order.h"
#include "probe/scheduler/decision.h"

static pp_thread *waiters[PP_MOST_THREADS];

/* Fills in `waiters`, longest waiting first. */
static uint32_t gather(pp_queue queue, const void *object, uint32_t mask) {
    uint32_t count = 0;
    for (uint32_t index = 0; index < pp_the_run.live_count; index++) {
        pp_thread *thread = pp_the_run.live[index];
        if (!thread->waiting || thread->woken || thread->wait.queue != queue ||
            thread->step.object != object ||
            (queue == PP_QUEUE_FUTEX && !(thread->wait.mask & mask)))
            continue;
        uint32_t place = count++;
        for (; place && waiters[place - 1]->ticket > thread->ticket; place--)
            waiters[place] = waiters[place - 1];
        waiters[place] = thread;
    }
    return count;
}

uint32_t pp_queue_length(pp_queue queue, const void *object) {
    return gather(queue, object, PP_QUEUE_ALL);
}

uint32_t pp_queue_wake(pp_thread *self, pp_queue queue, const void *object, uint32_t most,
                       uint32_t mask) {
    uint32_t count = gather(queue, object, mask), woken = 0;
    for (; woken < count && woken < most; woken++) {
        uint32_t chosen =
            woken + (count > most ? pp_decide_number(self, count - woken, PP_CHOICE_EVEN) : 0);
        waiters[chosen]->woken = true;
        if (queue == PP_QUEUE_BARRIER)
            pp_order_acquire(waiters[chosen], object);
        pp_vector_join_visible(&waiters[chosen]->view.now, &self->view.now);
        waiters[chosen] = waiters[woken];
    }
    return woken;
}

uint32_t pp_queue_move(const void *from, const void *to, uint32_t most) {
    uint32_t count = gather(PP_QUEUE_FUTEX, from, PP_QUEUE_ALL), moved = 0;
    for (; moved < count && moved < most; moved++)
        waiters[moved]->step.object = to;
    return moved;
}
