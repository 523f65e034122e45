/* Learns which of a queue's commands have ended, at a cost that does not grow with the backlog.
 *
 * Commands mostly end in the order of their launch, so a sweep polls from the oldest and stops at
 * the first that is still running. Out of order, that one may be stalled while later ones end. So a
 * scout walks the rest, a few each sweep; when it finds one that has ended, all that are older move
 * to a second list, which is polled in rotation and holds nothing up. */
#include "event_pool/flight.h"
#include "device/event.h"

enum {
    /* A launch adds one event, so anything above 1 catches up after a burst. */
    LANDINGS_A_SWEEP = 8,
    SCOUT_STEPS_A_SWEEP = 4,
};

void pp_flight_begin(pp_queue *queue, pp_event *event) {
    event->queue = queue;
    event->overtaken = false;
    TAILQ_INSERT_TAIL(&queue->pending, event, link);
    atomic_fetch_add_explicit(&queue->in_flight, 1, memory_order_relaxed);
}

void pp_flight_land(pp_event *event) {
    pp_queue *queue = event->queue;
    if (!queue)
        return;
    if (queue->scout == event)
        queue->scout = TAILQ_NEXT(event, link);
    struct pp_event_list *list = event->overtaken ? &queue->overtaken : &queue->pending;
    TAILQ_REMOVE(list, event, link);
    atomic_fetch_sub_explicit(&queue->in_flight, 1, memory_order_relaxed);
    event->queue = NULL;
    pp_event_drop_waits(event);
    pp_event_drop(event);
}

/* An event that cannot be queried stays in flight, for a later sweep or the queue's end. */
static bool has_ended(const pp_event *event) {
    bool complete = false;
    return pp_device_event_query(event->pool->context, event->native, &complete) == PP_OK &&
           complete;
}

/* Returns whether it stopped at an event that is still running. */
static bool land_oldest(struct pp_event_list *list, size_t most) {
    for (size_t landed = 0; landed < most && !TAILQ_EMPTY(list); landed++) {
        if (!has_ended(TAILQ_FIRST(list)))
            return true;
        pp_flight_land(TAILQ_FIRST(list));
    }
    return false;
}

static void set_aside_older(pp_queue *queue, const pp_event *ended) {
    for (pp_event *event; (event = TAILQ_FIRST(&queue->pending)) != ended;) {
        TAILQ_REMOVE(&queue->pending, event, link);
        TAILQ_INSERT_TAIL(&queue->overtaken, event, link);
        event->overtaken = true;
    }
}

/* The oldest pending event is still running. */
static void scout_ahead(pp_queue *queue) {
    if (!queue->scout)
        queue->scout = TAILQ_NEXT(TAILQ_FIRST(&queue->pending), link);
    for (unsigned step = 0; step < SCOUT_STEPS_A_SWEEP && queue->scout; step++) {
        pp_event *event = queue->scout;
        if (has_ended(event)) {
            set_aside_older(queue, event);
            pp_flight_land(event);
        } else {
            queue->scout = TAILQ_NEXT(event, link);
        }
    }
}

void pp_flight_sweep(pp_queue *queue) {
    if (land_oldest(&queue->pending, LANDINGS_A_SWEEP) && queue->options.out_of_order)
        scout_ahead(queue);
    if (land_oldest(&queue->overtaken, LANDINGS_A_SWEEP)) {
        pp_event *running = TAILQ_FIRST(&queue->overtaken);
        TAILQ_REMOVE(&queue->overtaken, running, link);
        TAILQ_INSERT_TAIL(&queue->overtaken, running, link);
    }
}

static void land_each_ended(struct pp_event_list *list) {
    for (pp_event *event = TAILQ_FIRST(list), *next; event; event = next) {
        next = TAILQ_NEXT(event, link);
        if (has_ended(event))
            pp_flight_land(event);
    }
}

void pp_flight_sweep_all(pp_queue *queue) {
    if (queue->options.out_of_order) {
        land_each_ended(&queue->overtaken);
        land_each_ended(&queue->pending);
    } else {
        land_oldest(&queue->pending, SIZE_MAX);
    }
}

void pp_flight_land_all(pp_queue *queue) {
    while (!TAILQ_EMPTY(&queue->overtaken))
        pp_flight_land(TAILQ_FIRST(&queue->overtaken));
    while (!TAILQ_EMPTY(&queue->pending))
        pp_flight_land(TAILQ_FIRST(&queue->pending));
}

static pp_event *first_reclaimable(struct pp_event_list *list) {
    for (pp_event *event = TAILQ_FIRST(list); event; event = TAILQ_NEXT(event, link))
        if (event->references == 1 || event->wait_count > 0)
            return event;
    return NULL;
}

pp_event *pp_flight_find_reclaimable(pp_queue *queue) {
    pp_event *event = first_reclaimable(&queue->pending);
    return event ? event : first_reclaimable(&queue->overtaken);
}

pp_status pp_event_await(pp_event *event) {
    pp_event_pool *pool = event->pool;
    pthread_mutex_unlock(&pool->lock);
    pp_status status = pp_device_event_wait(pool->context, event->native);
    pthread_mutex_lock(&pool->lock);
    if (status == PP_OK)
        pp_flight_land(event);
    return status;
}
