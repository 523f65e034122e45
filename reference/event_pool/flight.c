/* Learns which commands have ended, with as few questions to the driver as it can.
 *
 * An event is watched only once its end could give one back: when it has been released, has a wait
 * list or is in one. So the events that a step holds until its finish are never polled.
 *
 * A watched event stands in one line. If it must follow another, in its lane or its wait list, that
 * is the other's `followers`, where it is not polled at all. So a backlog of any length in order,
 * or behind a stalled command, costs one poll. Any other is `running`. Those mostly end oldest
 * first, and are polled so. But the oldest may be stalled, so the newest and a sample of the rest
 * are polled too. When one of them has ended, all that are older become `overtaken`.
 *
 * The pool makes a new event only after a search in vain. LAP searches poll every overtaken event,
 * and take the sample across all that are running, and that keeps the pool within its slack. But
 * the sample has a fixed size: with more than LAP * MOST_SAMPLES running, it can miss some. */
#include "event_pool/flight.h"

#include "device/event.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    LAP = 30,
    /* A sample has so many polls at most, this far apart on average. */
    MOST_SAMPLES = 24,
    LONGEST_STRIDE = 16,
    /* Several times the launches between two sweeps, so that they catch up after a burst. */
    LANDINGS_A_SWEEP = 64,
    OVERTAKEN_POLLS_A_SWEEP = 16,
    MOST_QUEUES_A_SEARCH = 8,
};

/* Two laps, the widest gap in a sample, and the stream's own event. */
_Static_assert(2 * LAP + 2 * LONGEST_STRIDE + 1 <= PP_EVENT_POOL_SLACK, "the slack is too small");

void pp_event_drop(pp_event *event) {
    if (--event->references > 0)
        return;
    event->pool->references--;
    pp_supply_give_back(event->supply, event);
}

void pp_queue_drop(pp_queue *queue) {
    if (--queue->references > 0)
        return;
    queue->pool->references--;
    free(queue);
}

void pp_flight_begin(pp_queue *queue, pp_event *event) {
    event->pool = queue->pool;
    event->pool->references++;
    event->queue = queue;
    queue->references++;
    event->number = 0;
    TAILQ_INIT(&event->followers.events);
}

static void leave_line(pp_event *event) {
    if (event->queue->scout == event)
        event->queue->scout = TAILQ_PREV(event, pp_event_list, link);
    TAILQ_REMOVE(&event->line->events, event, link);
    event->line->length--;
    event->line = NULL;
}

static void join_line(pp_event *event, pp_line *line, bool at_front) {
    if (at_front)
        TAILQ_INSERT_HEAD(&line->events, event, link);
    else
        TAILQ_INSERT_TAIL(&line->events, event, link);
    line->length++;
    event->line = line;
}

static void move_first(pp_line *from, pp_line *to) {
    pp_event *event = TAILQ_FIRST(&from->events);
    leave_line(event);
    join_line(event, to, false);
}

static void line_up(pp_event *event) {
    /* The last of a wait list is the likeliest to end last. */
    for (uint32_t index = event->wait_count; index-- > 0;) {
        if (event->waits[index]->queue) {
            join_line(event, &event->waits[index]->followers, false);
            return;
        }
    }
    const pp_event *newest = TAILQ_LAST(&event->queue->running.events, pp_event_list);
    join_line(event, &event->queue->running, newest && newest->number > event->number);
}

static pp_event **latest_in_lane(pp_event *event) {
    pp_queue *queue = event->queue;
    return queue->lanes ? &queue->latest[event->number & (queue->lanes - 1)] : NULL;
}

static void join_watchers(pp_queue *queue) {
    TAILQ_INSERT_TAIL(&queue->pool->watchers, queue, link);
    queue->pool->watcher_count++;
}

static void leave_watchers(pp_queue *queue) {
    TAILQ_REMOVE(&queue->pool->watchers, queue, link);
    queue->pool->watcher_count--;
}

static bool is_known_to_have_ended(const pp_event *event) {
    return !event->queue || event->number <= event->queue->ended;
}

void pp_flight_watch(pp_event *event) {
    if (is_known_to_have_ended(event)) {
        pp_flight_land(event);
        return;
    }
    if (event->line)
        return;
    pp_queue *queue = event->queue;
    if (TAILQ_EMPTY(&queue->watched))
        join_watchers(queue);
    TAILQ_INSERT_TAIL(&queue->watched, event, among_watched);

    pp_event **latest = latest_in_lane(event), *ahead = NULL;
    if (latest && (!*latest || (*latest)->number < event->number)) {
        ahead = *latest;
        *latest = event;
    }
    if (ahead)
        join_line(event, &ahead->followers, false);
    else
        line_up(event);
}

static void stop_watching(pp_event *event) {
    pp_queue *queue = event->queue;
    leave_line(event);
    pp_event **latest = latest_in_lane(event);
    if (latest && *latest == event)
        *latest = NULL;
    TAILQ_REMOVE(&queue->watched, event, among_watched);
    if (TAILQ_EMPTY(&queue->watched))
        leave_watchers(queue);
}

void pp_flight_land(pp_event *event) {
    pp_queue *queue = event->queue;
    if (!queue)
        return;
    if (event->follows_all)
        queue->ended = MAX(queue->ended, event->number);
    if (event->line)
        stop_watching(event);
    event->queue = NULL;
    for (pp_event *follower; (follower = TAILQ_LAST(&event->followers.events, pp_event_list));) {
        leave_line(follower);
        line_up(follower);
    }
    for (uint32_t index = 0; index < event->wait_count; index++)
        pp_event_drop(event->waits[index]);
    event->wait_count = 0;
    pp_event_drop(event);
    pp_queue_drop(queue);
}

void pp_flight_land_through(pp_queue *queue, uint64_t number) {
    queue->ended = MAX(queue->ended, number);
    for (pp_event *event = TAILQ_FIRST(&queue->watched), *next; event; event = next) {
        next = TAILQ_NEXT(event, among_watched);
        if (is_known_to_have_ended(event))
            pp_flight_land(event);
    }
}

pp_status pp_flight_query(const pp_event *event, bool *ended) {
    *ended = is_known_to_have_ended(event);
    return *ended ? PP_OK : pp_device_event_query(event->pool->context, event->native, ended);
}

pp_status pp_flight_await(pp_event *event) {
    pp_event_pool *pool = event->pool;
    pp_status status = PP_OK;
    if (!is_known_to_have_ended(event)) {
        pthread_mutex_unlock(&pool->lock);
        status = pp_device_event_wait(pool->context, event->native);
        pthread_mutex_lock(&pool->lock);
    }
    if (status == PP_OK)
        pp_flight_land(event);
    return status;
}

/* An event that cannot be queried stays in flight, for a later sweep or the queue's end. */
static bool has_ended(const pp_event *event) {
    bool ended = false;
    return pp_flight_query(event, &ended) == PP_OK && ended;
}

/* The strides vary, or the sample could keep step with a pattern of stalled commands. */
static pp_event *sample_running(pp_queue *queue) {
    size_t length = queue->running.length > 2 ? queue->running.length : 0;
    size_t distance = howmany(length, LAP);
    size_t stride = MIN(howmany(distance, MOST_SAMPLES), LONGEST_STRIDE);
    for (size_t polls = MIN(distance, MOST_SAMPLES); polls > 0; polls--) {
        queue->scout_seed = queue->scout_seed * 1664525 + 1013904223;
        for (size_t steps = 1 + (queue->scout_seed >> 16) % (2 * stride - 1); steps > 0; steps--) {
            pp_event *next = queue->scout ? TAILQ_NEXT(queue->scout, link) : NULL;
            queue->scout = next ? next : TAILQ_FIRST(&queue->running.events);
        }
        if (has_ended(queue->scout))
            return queue->scout;
    }
    return NULL;
}

static pp_event *poll_overtaken(pp_queue *queue, size_t most) {
    pp_line *line = &queue->overtaken;
    for (size_t polls = MIN(line->length, most); polls > 0; polls--) {
        if (has_ended(TAILQ_FIRST(&line->events)))
            return TAILQ_FIRST(&line->events);
        move_first(line, line);
    }
    return NULL;
}

static pp_event *find_ended(pp_queue *queue, size_t overtaken_polls) {
    pp_event *oldest = TAILQ_FIRST(&queue->running.events);
    if (oldest && has_ended(oldest))
        return oldest;
    pp_event *newest = TAILQ_LAST(&queue->running.events, pp_event_list);
    if (newest != oldest && has_ended(newest))
        return newest;
    pp_event *found = poll_overtaken(queue, overtaken_polls);
    return found ? found : sample_running(queue);
}

static bool land_one(pp_queue *queue, size_t overtaken_polls) {
    pp_event *event = find_ended(queue, overtaken_polls);
    if (!event)
        return false;
    while (event->line == &queue->running && TAILQ_FIRST(&queue->running.events) != event)
        move_first(&queue->running, &queue->overtaken);
    pp_flight_land(event);
    return true;
}

/* A queue that has gone quiet never sweeps itself, so the others do that in turn. */
static pp_queue *next_watcher(pp_event_pool *pool) {
    pp_queue *next = TAILQ_FIRST(&pool->watchers);
    if (next) {
        leave_watchers(next);
        join_watchers(next);
    }
    return next;
}

/* Or a queue that has more to give would wait behind every stalled one, while the pool grows. */
static void keep_turn(pp_queue *queue) {
    if (TAILQ_EMPTY(&queue->watched))
        return;
    TAILQ_REMOVE(&queue->pool->watchers, queue, link);
    TAILQ_INSERT_HEAD(&queue->pool->watchers, queue, link);
}

/* Returns whether it stopped at its limit. */
static bool sweep(pp_queue *queue) {
    for (unsigned landed = 0; landed < LANDINGS_A_SWEEP; landed++)
        if (!land_one(queue, OVERTAKEN_POLLS_A_SWEEP))
            return false;
    return true;
}

void pp_flight_sweep(pp_queue *queue) {
    sweep(queue);
    pp_queue *other = next_watcher(queue->pool);
    if (other && other != queue && sweep(other))
        keep_turn(other);
}

/* Returns whether it landed any. */
static bool search(pp_queue *queue, const pp_supply *supply, size_t most) {
    size_t landed = 0;
    while (supply->idle_count == 0 && landed < most &&
           land_one(queue, howmany(queue->overtaken.length, LAP)))
        landed++;
    return landed > 0;
}

void pp_flight_reclaim(pp_queue *queue) {
    const pp_supply *supply = queue->supply;
    search(queue, supply, SIZE_MAX);
    size_t turns = MIN(queue->pool->watcher_count, MOST_QUEUES_A_SEARCH);
    for (; turns > 0 && supply->idle_count == 0; turns--) {
        pp_queue *other = next_watcher(queue->pool);
        if (other && other != queue && search(other, supply, LANDINGS_A_SWEEP)) {
            keep_turn(other);
            /* What lands there may have had followers here. */
            search(queue, supply, SIZE_MAX);
        }
    }
}

/* Returns whether it landed any. */
static bool land_each_ended(pp_line *line) {
    bool landed = false;
    for (pp_event *kept = NULL, *event = TAILQ_FIRST(&line->events); event;
         event = kept ? TAILQ_NEXT(kept, link) : TAILQ_FIRST(&line->events)) {
        if (has_ended(event)) {
            pp_flight_land(event);
            landed = true;
        } else {
            kept = event;
        }
    }
    return landed;
}

/* Goes round again after a landing, which may have let followers into any line. */
void pp_flight_sweep_all(pp_event_pool *pool) {
    for (bool landed = true; landed;) {
        landed = false;
        for (pp_queue *queue = TAILQ_FIRST(&pool->watchers), *next; queue; queue = next) {
            next = TAILQ_NEXT(queue, link);
            landed |= land_each_ended(&queue->overtaken);
            landed |= land_each_ended(&queue->running);
        }
    }
}

static pp_event *first_reclaimable(pp_queue *queue) {
    pp_event *event = TAILQ_FIRST(&queue->watched);
    while (event && event->references > 1 && event->wait_count == 0)
        event = TAILQ_NEXT(event, among_watched);
    return event;
}

pp_event *pp_flight_find_reclaimable(pp_queue *queue) {
    pp_event *event = first_reclaimable(queue);
    for (pp_queue *other = TAILQ_FIRST(&queue->pool->watchers); other && !event;
         other = TAILQ_NEXT(other, link))
        event = first_reclaimable(other);
    return event;
}
