/* No wake-up is lost. A worker raises `sleepers` and then looks for work; a producer publishes work
 * and then reads `sleepers`. All four operations are sequentially consistent, so they fall in one
 * order on any processor: either the worker sees the work, or the producer sees the worker. In the
 * second case the producer takes the lock, which the worker holds until it is waiting.
 *
 * No work is stranded behind a busy worker while another sleeps. The last worker to fall asleep saw
 * no work at all. Each piece published since has woken one sleeper of its own, and a worker that
 * wakes takes a piece unless none is left.
 *
 * The waker, not the sleeper, lowers `sleepers`. A woken thread may wait long for a processor, and
 * every producer would otherwise make a system call for it in the meantime. */
#include "parking.h"

void pp_parking_destroy(pp_parking *parking) {
    pthread_cond_destroy(&parking->woken);
    pthread_mutex_destroy(&parking->lock);
}

bool pp_parking_sleep(pp_parking *parking, bool (*is_needed)(void *context), void *context) {
    pthread_mutex_lock(&parking->lock);
    /* Announce before the last look: a producer either sees us or we see its work. */
    atomic_fetch_add(&parking->sleepers, 1);
    bool sleeps = !is_needed(context);
    if (sleeps) {
        while (parking->wake_ups == 0)
            pthread_cond_wait(&parking->woken, &parking->lock);
        parking->wake_ups--;
    } else {
        atomic_fetch_sub(&parking->sleepers, 1);
    }
    pthread_mutex_unlock(&parking->lock);
    return sleeps;
}

void pp_parking_wake(pp_parking *parking, unsigned count) {
    if (atomic_load(&parking->sleepers) == 0)
        return;

    pthread_mutex_lock(&parking->lock);
    unsigned sleepers = atomic_load(&parking->sleepers);
    unsigned chosen = count < sleepers ? count : sleepers;
    atomic_store(&parking->sleepers, sleepers - chosen);
    parking->wake_ups += chosen;
    pthread_mutex_unlock(&parking->lock);

    /* Outside the lock, so that the woken do not block on it at once. */
    if (chosen == sleepers)
        pthread_cond_broadcast(&parking->woken);
    else
        for (unsigned woken = 0; woken < chosen; woken++)
            pthread_cond_signal(&parking->woken);
}
