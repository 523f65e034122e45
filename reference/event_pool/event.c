#include "device/event.h"
#include "event_pool/flight.h"

void pp_event_release(pp_event *event) {
    if (!event)
        return;
    pp_event_pool *pool = event->pool;
    pthread_mutex_lock(&pool->lock);
    pp_event_drop(event);
    pp_event_pool_unlock(pool);
}

pp_status pp_event_wait(pp_event *event) {
    if (!event)
        return PP_INVALID;
    pp_event_pool *pool = event->pool;
    pthread_mutex_lock(&pool->lock);
    pp_status status = event->queue ? pp_event_await(event) : PP_OK;
    pthread_mutex_unlock(&pool->lock);
    return status;
}

pp_status pp_event_query(pp_event *event, bool *complete) {
    if (!event || !complete)
        return PP_INVALID;
    pp_event_pool *pool = event->pool;
    pp_status status = PP_OK;
    bool ended = true;
    pthread_mutex_lock(&pool->lock);
    if (event->queue)
        status = pp_device_event_query(pool->context, event->native, &ended);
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
