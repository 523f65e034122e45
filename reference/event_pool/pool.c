/* A pool's life, and the calls on its events. */
#include "device/event.h"
#include "event_pool/flight.h"

#include <stdlib.h>

pp_status pp_event_pool_create(pp_context *context, pp_event_pool **created) {
    if (!context || !created)
        return PP_INVALID;
    pp_event_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return PP_NO_MEMORY;
    /* Every launch holds it for a moment, so it is quicker to spin for it than to sleep. */
    pool->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    pool->context = pp_context_retain(context);
    pool->references = 1;
    pp_supply_init(&pool->plain, context, false);
    pp_supply_init(&pool->timed, context, true);
    TAILQ_INIT(&pool->watchers);
    *created = pool;
    return PP_OK;
}

void pp_event_pool_unlock(pp_event_pool *pool) {
    bool last = pool->references == 0;
    pthread_mutex_unlock(&pool->lock);
    if (!last)
        return;
    pp_supply_trim(&pool->plain);
    pp_supply_trim(&pool->timed);
    pp_context_release(pool->context);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void pp_event_pool_release(pp_event_pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->references--;
    pp_event_pool_unlock(pool);
}

void pp_event_pool_trim(pp_event_pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pp_flight_sweep_all(pool);
    pp_supply_trim(&pool->plain);
    pp_supply_trim(&pool->timed);
    pthread_mutex_unlock(&pool->lock);
}

void pp_event_release(pp_event *event) {
    if (!event)
        return;
    pp_event_pool *pool = event->pool;
    pthread_mutex_lock(&pool->lock);
    pp_flight_watch(event);
    pp_event_drop(event);
    pp_event_pool_unlock(pool);
}

pp_status pp_event_wait(pp_event *event) {
    if (!event)
        return PP_INVALID;
    pp_event_pool *pool = event->pool;
    pthread_mutex_lock(&pool->lock);
    pp_status status = pp_flight_await(event);
    pthread_mutex_unlock(&pool->lock);
    return status;
}

pp_status pp_event_query(pp_event *event, bool *complete) {
    if (!event || !complete)
        return PP_INVALID;
    pp_event_pool *pool = event->pool;
    bool ended = false;
    pthread_mutex_lock(&pool->lock);
    pp_status status = pp_flight_query(event, &ended);
    if (status == PP_OK && ended)
        pp_flight_land(event);
    pthread_mutex_unlock(&pool->lock);
    if (status == PP_OK)
        *complete = ended;
    return status;
}

static pp_status require_complete(pp_event *event) {
    bool complete = false;
    pp_status status = pp_event_query(event, &complete);
    return status == PP_OK && !complete ? PP_BUSY : status;
}

pp_status pp_event_elapsed(pp_event *start, pp_event *end, int64_t *nanoseconds) {
    if (!start || !end || !nanoseconds || start->supply != end->supply || !start->supply->timed)
        return PP_INVALID;
    pp_status status = require_complete(start);
    if (status == PP_OK)
        status = require_complete(end);
    if (status != PP_OK)
        return status;
    return pp_device_event_elapsed(start->pool->context, start->native, end->native, nanoseconds);
}

void *pp_event_native(const pp_event *event) {
    return event->native;
}
