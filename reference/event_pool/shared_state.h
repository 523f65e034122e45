/* The state that a pool shares with its queues and events.
 *
 * One lock, the pool's, covers all of it. It is held across driver calls that return at once, and
 * never across a submission or a wait. Every function in this folder's headers needs it held. */
#ifndef POOLPROOF_EVENT_POOL_SHARED_STATE_H
#define POOLPROOF_EVENT_POOL_SHARED_STATE_H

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

/* Drops a reference. The last gives the event back. */
void pp_event_drop(pp_event *event);

/* Drops the references that `event` holds on its command's wait list. */
void pp_event_drop_waits(pp_event *event);

#endif
