/* The state that a pool shares with its queues, and their events in flight: those that have been
 * taken for a command, and are not yet known to be complete.
 *
 * One lock, the pool's, covers all of it. It is held across driver calls that return at once, and
 * never across a submission or a wait. Every function here needs it held. */
#ifndef POOLPROOF_EVENT_POOL_FLIGHT_H
#define POOLPROOF_EVENT_POOL_FLIGHT_H

#include "device/stream.h"
#include "event_pool/supply.h"

#include <pthread.h>

struct pp_event_pool {
    pthread_mutex_t lock;
    pp_context *context;
    size_t references; /* the caller's, and one for each queue and each event taken */
    uint64_t launches;
    pp_supply plain;
    pp_supply timed;
    /* The queues that watch an event. The first is the next to be swept on another's behalf. */
    TAILQ_HEAD(, pp_queue) watchers;
    size_t watcher_count;
};

struct pp_queue {
    pp_event_pool *pool;
    pp_device_stream *stream;
    pp_supply *supply;
    bool in_order;
    unsigned lanes;    /* its stream's */
    size_t references; /* the caller's, and one for each event in flight */
    uint64_t ended;    /* every command up to this number has */

    struct pp_event_list watched;
    TAILQ_ENTRY(pp_queue) link;             /* among the watchers */
    pp_event *latest[PP_DEVICE_MOST_LANES]; /* that is watched in each lane, or null */
    pp_line running;                        /* oldest first */
    pp_line overtaken;                      /* were running when a later one had ended */
    pp_event *scout;                        /* the last of `running` to be sampled, or null */
    uint32_t scout_seed;
};

/* Unlocks the pool, and frees it if its last reference has gone. */
void pp_event_pool_unlock(pp_event_pool *pool);

/* Each drops a reference. The last gives the event back, or frees the queue. */
void pp_event_drop(pp_event *event);
void pp_queue_drop(pp_queue *queue);

/* Puts in flight an event that has just been taken. That takes over its reference. */
void pp_flight_begin(pp_queue *queue, pp_event *event);

/* From now on looks out for the end of a submitted event. Its wait list must be watched already. */
void pp_flight_watch(pp_event *event);

/* Records that the event's command has ended, unless that is known already. */
void pp_flight_land(pp_event *event);

/* Records that the queue's commands up to `number` have ended, or died. */
void pp_flight_land_through(pp_queue *queue, uint64_t number);

/* Asks the driver, if need be, whether the event's command has ended. */
pp_status pp_flight_query(const pp_event *event, bool *ended);

/* Lands an event to which the caller has a reference. It may unlock for a while, to wait. */
pp_status pp_flight_await(pp_event *event);

/* Lands some events that have ended, here and on one other queue, with few driver calls. */
void pp_flight_sweep(pp_queue *queue);

/* Lands events until the queue's supply has an idle one, or no more are found to have ended. */
void pp_flight_reclaim(pp_queue *queue);

/* Lands every watched event that has ended. */
void pp_flight_sweep_all(pp_event_pool *pool);

/* Returns the event, likeliest to end first, whose landing could give one back; or null. Prefers
 * the queue's own, so that it is not held up by another's slow work. */
pp_event *pp_flight_find_reclaimable(pp_queue *queue);

#endif
