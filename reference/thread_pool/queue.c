/* A ring whose cells say whose turn it is, after Dmitry Vyukov's bounded queue. Position p uses
 * cell p % LENGTH on lap p / LENGTH. A cell's turn is 2 * lap while it awaits that lap's producer,
 * and one more while it awaits that lap's consumer.
 *
 * Each job is popped once. `tail` and `head` only rise, and 64 bits never wrap, so a successful
 * compare-and-swap gives each position to exactly one producer and one consumer. Either tries only
 * after it has seen its turn, which nobody but the position's winner can end.
 *
 * A job is never read and written at once. The winner passes the turn on with a release store after
 * its copy, and the next one acquires it before its own. The same pair makes what the submitter
 * wrote visible to the task.
 *
 * A producer that stalls between winning a position and passing the turn hides the jobs behind it
 * from pp_job_queue_pop. Their wake-ups must not be spent on workers that go back to sleep, so
 * pp_job_queue_is_empty goes by the positions rather than the turns. It reads `head` first: if the
 * later `tail` is equal, every job pushed by then had been taken. */
#include "queue.h"

static pp_job_queue_cell *cell_at(pp_job_queue *queue, uint64_t position) {
    return &queue->cells[position % PP_THREAD_POOL_QUEUE_LENGTH];
}

static uint64_t producer_turn(uint64_t position) {
    return position / PP_THREAD_POOL_QUEUE_LENGTH * 2;
}

static uint64_t consumer_turn(uint64_t position) {
    return producer_turn(position) + 1;
}

bool pp_job_queue_push(pp_job_queue *queue, const pp_job *job) {
    uint64_t position = atomic_load_explicit(&queue->tail, memory_order_relaxed);
    pp_job_queue_cell *cell;
    /* A later turn than ours means that `position` is stale, and the swap will refresh it. */
    do {
        cell = cell_at(queue, position);
        if (atomic_load_explicit(&cell->turn, memory_order_acquire) < producer_turn(position))
            return false;
    } while (!atomic_compare_exchange_weak(&queue->tail, &position, position + 1));

    cell->job = *job;
    atomic_store_explicit(&cell->turn, consumer_turn(position), memory_order_release);
    return true;
}

bool pp_job_queue_pop(pp_job_queue *queue, pp_job *job) {
    uint64_t position = atomic_load_explicit(&queue->head, memory_order_relaxed);
    pp_job_queue_cell *cell;
    do {
        cell = cell_at(queue, position);
        if (atomic_load_explicit(&cell->turn, memory_order_acquire) < consumer_turn(position))
            return false;
    } while (!atomic_compare_exchange_weak(&queue->head, &position, position + 1));

    *job = cell->job;
    atomic_store_explicit(&cell->turn, consumer_turn(position) + 1, memory_order_release);
    return true;
}

bool pp_job_queue_is_empty(pp_job_queue *queue) {
    uint64_t head = atomic_load(&queue->head);
    return atomic_load(&queue->tail) == head;
}
