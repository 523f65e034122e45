/* A pool's life, and where a launch's event comes from. */
#include "event_pool/pool.h"

#include <stdlib.h>

pp_status pp_event_pool_create(pp_context *context, pp_event_pool **created) {
    if (!context || !created)
        return PP_INVALID;
    pp_event_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return PP_NO_MEMORY;
    pthread_mutex_init(&pool->lock, NULL);
    pool->context = pp_context_retain(context);
    pool->references = 1;
    pp_supply_init(&pool->plain, context, false);
    pp_supply_init(&pool->timed, context, true);
    TAILQ_INIT(&pool->queues);
    *created = pool;
    return PP_OK;
}

void pp_event_pool_release(pp_event_pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->references--;
    pp_event_pool_unlock(pool);
}

/* A queue that has gone quiet never sweeps itself, so the others take turns before they grow. */
static void sweep_next_queue(pp_event_pool *pool, const pp_queue *swept) {
    pp_queue *next = TAILQ_FIRST(&pool->queues);
    TAILQ_REMOVE(&pool->queues, next, link);
    TAILQ_INSERT_TAIL(&pool->queues, next, link);
    if (next != swept)
        pp_flight_sweep(next);
}

static void sweep_every_queue(pp_event_pool *pool) {
    for (pp_queue *queue = TAILQ_FIRST(&pool->queues); queue; queue = TAILQ_NEXT(queue, link))
        pp_flight_sweep_all(queue);
}

void pp_event_pool_trim(pp_event_pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    sweep_every_queue(pool);
    pp_supply_trim(&pool->plain);
    pp_supply_trim(&pool->timed);
    pthread_mutex_unlock(&pool->lock);
}

/* Prefers the launching queue, so that a queue is not held up by another's slow work. */
static pp_status await_reclaimable(pp_queue *queue) {
    pp_event *event = pp_flight_find_reclaimable(queue);
    for (pp_queue *other = TAILQ_FIRST(&queue->pool->queues); other && !event;
         other = TAILQ_NEXT(other, link))
        event = pp_flight_find_reclaimable(other);
    if (!event)
        return PP_EXHAUSTED;
    event->references++;
    pp_status status = pp_event_await(event);
    pp_event_drop(event);
    return status;
}

static pp_status take_at_the_limit(pp_queue *queue, pp_supply *supply, pp_event **event) {
    pp_event_pool *pool = queue->pool;
    pp_supply *other_kind = supply == &pool->plain ? &pool->timed : &pool->plain;
    for (;;) {
        sweep_every_queue(pool);
        pp_supply_trim(other_kind);
        pp_status status = pp_supply_take(supply, event);
        if (status != PP_EXHAUSTED)
            return status;
        status = await_reclaimable(queue);
        if (status != PP_OK)
            return status;
    }
}

pp_status pp_event_acquire(pp_queue *queue, pp_event **acquired) {
    pp_event_pool *pool = queue->pool;
    pp_supply *supply = queue->options.profiling ? &pool->timed : &pool->plain;
    pp_flight_sweep(queue);
    if (supply->idle_count == 0)
        sweep_next_queue(pool, queue);
    pp_event *event = NULL;
    pp_status status = pp_supply_take(supply, &event);
    if (status == PP_EXHAUSTED)
        status = take_at_the_limit(queue, supply, &event);
    if (status != PP_OK)
        return status;
    event->pool = pool;
    event->references = 1;
    pool->references++;
    *acquired = event;
    return PP_OK;
}
