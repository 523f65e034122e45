/* A supply of unsignalled events of one kind, carved from the driver's slabs. It has no lock of its
 * own: the pool's covers it, which also serialises the driver's calls on each slab. */
#ifndef POOLPROOF_EVENT_POOL_SUPPLY_H
#define POOLPROOF_EVENT_POOL_SUPPLY_H

#include <poolproof/event_pool.h>

#include <sys/queue.h>

TAILQ_HEAD(pp_event_list, pp_event);

struct pp_event {
    void *native; /* null while its slot in the slab is vacant */
    struct pp_slab *slab;
    pp_event_pool *pool;
    struct pp_supply *supply;
    TAILQ_ENTRY(pp_event) link; /* among the vacant, the idle, or a queue's events in flight */

    /* One for the caller, one while in flight, and one for each command or thread waiting. */
    size_t references;
    pp_queue *queue; /* null unless in flight */
    bool overtaken;  /* which of the queue's lists it is in */

    /* What its command waits for. The arrays stay with the event, so reuse allocates nothing. */
    pp_event **waits;
    void **native_waits;
    uint32_t wait_count;
    uint32_t wait_capacity;
};

typedef struct pp_supply {
    pp_context *context;
    bool timed;
    struct pp_event_list idle; /* reset and ready, the latest first */
    unsigned idle_count;
    TAILQ_HEAD(, pp_slab) open_slabs; /* those with a vacant slot */
    struct pp_slab *spare;            /* the only slab with no event taken, if any */
} pp_supply;

void pp_supply_init(pp_supply *supply, pp_context *context, bool timed);

/* PP_EXHAUSTED if none is idle and the driver has no room for another. */
pp_status pp_supply_take(pp_supply *supply, pp_event **event);

/* Neither the device nor any thread may refer to `event` any more. */
void pp_supply_give_back(pp_supply *supply, pp_event *event);

/* Returns to the driver all that is not taken. With no event taken, nothing is left to free. */
void pp_supply_trim(pp_supply *supply);

#endif
