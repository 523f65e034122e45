/* Queues. A command gets an event only if the caller wants one, or if it has a wait list, whose
 * events must be kept until it ends. Any other launch goes straight to the driver. */
#include "event_pool/flight.h"

#include <stdlib.h>

enum {
    LAUNCHES_A_SWEEP = 16
};

pp_status pp_queue_create(pp_event_pool *pool, const pp_queue_options *options,
                          pp_queue **created) {
    if (!pool || !created)
        return PP_INVALID;
    pp_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return PP_NO_MEMORY;
    const pp_queue_options chosen = options ? *options : (pp_queue_options){0};
    queue->pool = pool;
    queue->supply = chosen.profiling ? &pool->timed : &pool->plain;
    queue->in_order = !chosen.out_of_order;
    queue->references = 1;
    TAILQ_INIT(&queue->watched);
    TAILQ_INIT(&queue->running.events);
    TAILQ_INIT(&queue->overtaken.events);

    const pp_device_stream_options stream_options = {.priority = chosen.priority,
                                                     .out_of_order = chosen.out_of_order};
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
    queue->lanes = pp_device_stream_lanes(queue->stream);
    pthread_mutex_lock(&pool->lock);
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
    pp_flight_land_through(queue, UINT64_MAX);
    pp_queue_drop(queue);
    pp_event_pool_unlock(pool);
    return PP_OK;
}

pp_status pp_queue_finish(pp_queue *queue) {
    if (!queue)
        return PP_INVALID;
    pp_event_pool *pool = queue->pool;
    uint64_t submitted = pp_device_stream_submitted(queue->stream);
    bool alive = false;
    pp_status status = pp_context_alive(pool->context, &alive);
    if (status == PP_OK)
        status = alive ? pp_device_stream_synchronize(queue->stream) : PP_DRIVER;
    if (status != PP_OK)
        return status;
    pthread_mutex_lock(&pool->lock);
    pp_flight_land_through(queue, submitted);
    pp_supply_review(queue->supply, pool->launches, true);
    pthread_mutex_unlock(&pool->lock);
    return PP_OK;
}

/* Without this, what has ended would be noticed only when no event is idle. */
static void tidy_up(pp_queue *queue) {
    pp_event_pool *pool = queue->pool;
    pp_flight_sweep(queue);
    pp_supply_review(&pool->plain, pool->launches, false);
    pp_supply_review(&pool->timed, pool->launches, false);
}

static pp_status await_reclaimable(pp_queue *queue) {
    pp_event *event = pp_flight_find_reclaimable(queue);
    if (!event)
        return PP_EXHAUSTED;
    event->references++;
    pp_status status = pp_flight_await(event);
    pp_event_drop(event);
    return status;
}

static pp_status take_at_the_limit(pp_queue *queue, pp_event **event) {
    pp_event_pool *pool = queue->pool;
    for (;;) {
        pp_flight_sweep_all(pool);
        pp_supply_trim(queue->supply == &pool->plain ? &pool->timed : &pool->plain);
        pp_status status = pp_supply_take(queue->supply, pool->launches, event);
        if (status != PP_EXHAUSTED)
            return status;
        status = await_reclaimable(queue);
        if (status != PP_OK)
            return status;
    }
}

/* It may unlock for a while. */
static pp_status take_event(pp_queue *queue, pp_event **event) {
    if (++queue->pool->launches % LAUNCHES_A_SWEEP == 0)
        tidy_up(queue);
    if (queue->supply->idle_count == 0)
        pp_flight_reclaim(queue);
    pp_status status = pp_supply_take(queue->supply, queue->pool->launches, event);
    if (status == PP_EXHAUSTED)
        status = take_at_the_limit(queue, event);
    if (status == PP_OK)
        pp_flight_begin(queue, *event);
    return status;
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
        pp_flight_watch(waits[index]);
        waits[index]->references++;
        event->waits[index] = waits[index];
        event->native_waits[index] = waits[index]->native;
    }
    event->wait_count = count;
    return PP_OK;
}

/* Needs no lock. The event is not watched yet, so no other thread can reach it. */
static pp_status submit(pp_queue *queue, const pp_command *command, pp_event *event) {
    const pp_submission submission = {.command = command,
                                      .waits = event->wait_count ? event->native_waits : NULL,
                                      .wait_count = event->wait_count,
                                      .signal = event->native};
    event->follows_all = queue->in_order || command->kind == PP_COMMAND_BARRIER;
    return pp_device_stream_submit(queue->stream, &submission, &event->number);
}

static pp_status launch_with_event(pp_queue *queue, const pp_command *command,
                                   pp_event *const *waits, uint32_t wait_count, pp_event **output) {
    pp_event_pool *pool = queue->pool;
    pp_event *event = NULL;
    pthread_mutex_lock(&pool->lock);
    pp_status status = take_event(queue, &event);
    if (status == PP_OK) {
        event->references++;
        status = hold_waits(event, waits, wait_count);
    }
    pthread_mutex_unlock(&pool->lock);
    if (!event)
        return status;

    if (status == PP_OK)
        status = submit(queue, command, event);
    if (status != PP_OK || !output) {
        /* Unless it was submitted its number is 0, and so it lands at once. */
        pp_event_release(event);
        return status;
    }
    if (wait_count > 0) {
        pthread_mutex_lock(&pool->lock);
        pp_flight_watch(event);
        pthread_mutex_unlock(&pool->lock);
    }
    *output = event;
    return PP_OK;
}

static pp_status launch_without_event(pp_queue *queue, const pp_command *command) {
    uint64_t number = 0;
    pp_status status =
        pp_device_stream_submit(queue->stream, &(pp_submission){.command = command}, &number);
    if (status == PP_OK && number % LAUNCHES_A_SWEEP == 0) {
        pthread_mutex_lock(&queue->pool->lock);
        queue->pool->launches += LAUNCHES_A_SWEEP;
        tidy_up(queue);
        pthread_mutex_unlock(&queue->pool->lock);
    }
    return status;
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
