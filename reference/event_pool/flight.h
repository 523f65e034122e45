/* A queue's events in flight. */
#ifndef POOLPROOF_EVENT_POOL_FLIGHT_H
#define POOLPROOF_EVENT_POOL_FLIGHT_H

#include "event_pool/shared_state.h"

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

/* Unlocks, waits for an event to which the caller has a reference, locks again, and lands it. */
pp_status pp_event_await(pp_event *event);

#endif
