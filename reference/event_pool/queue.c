/* Queues. A command gets an event only if the caller wants one, or if it has a wait list, whose
 * events must be kept until it ends. Any other launch goes straight to the driver. */
#include "event_pool/pool.h"

#include <stdlib.h>

pp_status pp_queue_create(pp_event_pool *pool, const pp_queue_options *options,
                          pp_queue **created) {
    if (!pool || !created)
        return PP_INVALID;
    pp_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return PP_NO_MEMORY;
    queue->pool = pool;
    if (options)
        queue->options = *options;
    TAILQ_INIT(&queue->pending);
    TAILQ_INIT(&queue->overtaken);
    atomic_init(&queue->in_flight, 0);

    const pp_device_stream_options stream_options = {.priority = queue->options.priority,
                                                     .out_of_order = queue->options.out_of_order};
    pp_status status = pp_device_stream_create(pool->context, &stream_options, &queue->stream);
    if (status == PP_EXHAUSTED) {
        /* A stream may need an event of its own, and the pool's cache may have all the room. */
        pp_event_pool_trim(pool);
        status = pp_device_stream_create(pool->context, &stream_options, &queue->stream);
    }
    if (status != PP_OK) {
        free(queue);
        return status;
    }
    pthread_mutex_lock(&pool->lock);
    TAILQ_INSERT_TAIL(&pool->queues, queue, link);
    pool->references++;
    pthread_mutex_unlock(&pool->lock);
    *created = queue;
    return PP_OK;
}

pp_status pp_queue_destroy(pp_queue *queue) {
    if (!queue)
        return PP_OK;
    /* Any other error is a fault on the device, after which no work runs. */
    if (pp_device_stream_synchronize(queue->stream) == PP_EXHAUSTED)
        return PP_EXHAUSTED;
    pp_device_stream_destroy(queue->stream);
    pp_event_pool *pool = queue->pool;
    pthread_mutex_lock(&pool->lock);
    pp_flight_land_all(queue);
    TAILQ_REMOVE(&pool->queues, queue, link);
    pool->references--;
    pp_event_pool_unlock(pool);
    free(queue);
    return PP_OK;
}

pp_status pp_queue_finish(pp_queue *queue) {
    if (!queue)
        return PP_INVALID;
    pp_event_pool *pool = queue->pool;
    bool alive = false;
    pp_status status = pp_context_alive(pool->context, &alive);
    if (status == PP_OK)
        status = alive ? pp_device_stream_synchronize(queue->stream) : PP_DRIVER;
    if (status != PP_OK)
        return status;
    pthread_mutex_lock(&pool->lock);
    pp_flight_sweep_all(queue);
    pthread_mutex_unlock(&pool->lock);
    return PP_OK;
}

static pp_status reserve_waits(pp_event *event, uint32_t count) {
    if (count <= event->wait_capacity)
        return PP_OK;
    free(event->waits);
    free(event->native_waits);
    event->waits = calloc(count, sizeof *event->waits);
    event->native_waits = calloc(count, sizeof *event->native_waits);
    event->wait_capacity = event->waits && event->native_waits ? count : 0;
    return event->wait_capacity ? PP_OK : PP_NO_MEMORY;
}

static pp_status hold_waits(pp_event *event, pp_event *const *waits, uint32_t count) {
    pp_status status = reserve_waits(event, count);
    if (status != PP_OK)
        return status;
    for (uint32_t index = 0; index < count; index++) {
        waits[index]->references++;
        event->waits[index] = waits[index];
        event->native_waits[index] = waits[index]->native;
    }
    event->wait_count = count;
    return PP_OK;
}

/* Unlocks while it submits. The event is in no list meanwhile, so no other thread can reach it. */
static pp_status submit(pp_queue *queue, const pp_command *command, pp_event *event) {
    const pp_submission submission = {.command = command,
                                      .waits = event->wait_count ? event->native_waits : NULL,
                                      .wait_count = event->wait_count,
                                      .signal = event->native};
    pthread_mutex_unlock(&queue->pool->lock);
    pp_status status = pp_device_stream_submit(queue->stream, &submission);
    pthread_mutex_lock(&queue->pool->lock);
    return status;
}

static pp_status launch_with_event(pp_queue *queue, const pp_command *command,
                                   pp_event *const *waits, uint32_t wait_count, pp_event **output) {
    pp_event *event = NULL;
    pthread_mutex_lock(&queue->pool->lock);
    pp_status status = pp_event_acquire(queue, &event);
    if (status == PP_OK)
        status = hold_waits(event, waits, wait_count);
    if (status == PP_OK)
        status = submit(queue, command, event);
    if (status == PP_OK) {
        pp_flight_begin(queue, event);
        if (output) {
            event->references++;
            *output = event;
        }
    } else if (event) {
        pp_event_drop_waits(event);
        pp_event_drop(event);
    }
    pthread_mutex_unlock(&queue->pool->lock);
    return status;
}

static pp_status launch_without_event(pp_queue *queue, const pp_command *command) {
    /* A stale count only moves a sweep to the next launch. */
    if (atomic_load_explicit(&queue->in_flight, memory_order_relaxed) > 0) {
        pthread_mutex_lock(&queue->pool->lock);
        pp_flight_sweep(queue);
        pthread_mutex_unlock(&queue->pool->lock);
    }
    return pp_device_stream_submit(queue->stream, &(pp_submission){.command = command});
}

pp_status pp_queue_launch(pp_queue *queue, const pp_command *command, pp_event *const *waits,
                          uint32_t wait_count, pp_event **event) {
    if (!queue || !command || (wait_count && !waits))
        return PP_INVALID;
    for (uint32_t index = 0; index < wait_count; index++)
        if (!waits[index] || waits[index]->pool != queue->pool)
            return PP_INVALID;
    if (event || wait_count)
        return launch_with_event(queue, command, waits, wait_count, event);
    return launch_without_event(queue, command);
}
