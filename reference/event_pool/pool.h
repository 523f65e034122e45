/* The state that a pool shares with its queues and events.
 *
 * One lock, the pool's, covers all of it. It is held across driver calls that return at once, and
 * never across a submission or a wait. Every function here needs it held. */
#ifndef POOLPROOF_EVENT_POOL_POOL_H
#define POOLPROOF_EVENT_POOL_POOL_H

#include "device/stream.h"
#include "event_pool/supply.h"

#include <pthread.h>
#include <stdatomic.h>

struct pp_event_pool {
    pthread_mutex_t lock;
    pp_context *context;
    size_t references; /* the caller's, and one for each queue and each event taken */
    pp_supply plain;
    pp_supply timed;
    TAILQ_HEAD(, pp_queue) queues; /* the first is the next to be swept on another's behalf */
};

struct pp_queue {
    pp_event_pool *pool;
    pp_device_stream *stream;
    pp_queue_options options;
    TAILQ_ENTRY(pp_queue) link;

    /* Its events in flight: submitted, and not yet seen to be complete. */
    struct pp_event_list pending;   /* oldest first */
    struct pp_event_list overtaken; /* still running when a later command had ended */
    pp_event *scout;                /* the next of `pending` to be polled out of turn, or null */
    atomic_size_t in_flight;        /* also read without the lock, as a hint */
};

/* Unlocks the pool, and frees it if its last reference has gone. */
void pp_event_pool_unlock(pp_event_pool *pool);

/* Takes an event for a launch on `queue`, with one reference. It may unlock for a while. */
pp_status pp_event_acquire(pp_queue *queue, pp_event **event);

/* Drops a reference. The last gives the event back. */
void pp_event_drop(pp_event *event);

/* Drops the references that `event` holds on its command's wait list. */
void pp_event_drop_waits(pp_event *event);

/* Unlocks, waits for an event to which the caller has a reference, locks again, and lands it. */
pp_status pp_event_await(pp_event *event);

/* Records that the event's command has been submitted to `queue`. Takes over a reference. */
void pp_flight_begin(pp_queue *queue, pp_event *event);

/* Records that the event's command has ended, unless that is known already. */
void pp_flight_land(pp_event *event);

/* Lands events that have completed, with a constant number of driver calls. */
void pp_flight_sweep(pp_queue *queue);

/* Lands every event that has completed. */
void pp_flight_sweep_all(pp_queue *queue);

/* Lands every event without asking the driver: the queue's work has ended, or died. */
void pp_flight_land_all(pp_queue *queue);

/* Returns the event, likeliest to end first, whose landing could give one back; or null. */
pp_event *pp_flight_find_reclaimable(pp_queue *queue);

#endif
