/* Where a launch's event comes from. */
#ifndef POOLPROOF_EVENT_POOL_POOL_H
#define POOLPROOF_EVENT_POOL_POOL_H

#include "event_pool/flight.h"

/* Takes an event for a launch on `queue`, with one reference. It may unlock for a while. */
pp_status pp_event_acquire(pp_queue *queue, pp_event **event);

#endif
