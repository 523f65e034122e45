/* A supply of events of one kind, carved from the driver's slabs. It has no lock of its
 * own: the pool's covers it, which also serialises the driver's calls on each slab. Its times are
 * counts of the pool's launches. */
#ifndef POOLPROOF_EVENT_POOL_SUPPLY_H
#define POOLPROOF_EVENT_POOL_SUPPLY_H

#include <poolproof/event_pool.h>

#include <sys/queue.h>

TAILQ_HEAD(pp_event_list, pp_event);

/* Events in flight that are polled in the same way, or wait for the same one. See flight.c. */
typedef struct pp_line {
    struct pp_event_list events;
    size_t length;
} pp_line;

struct pp_event {
    void *native; /* null while its slot in the slab is vacant */
    struct pp_slab *slab;
    struct pp_supply *supply;
    pp_event_pool *pool;
    TAILQ_ENTRY(pp_event) link; /* among the vacant or the idle, or in `line` */
    /* One for the caller, one while in flight, and one for each command or thread waiting. */
    size_t references;

    pp_queue *queue;  /* null unless in flight */
    uint64_t number;  /* of its command, on that queue's stream */
    bool follows_all; /* that command ends after all with lower numbers */

    pp_line *line; /* null unless watched */
    pp_line followers;
    TAILQ_ENTRY(pp_event) among_watched;

    /* What its command waits for. The arrays stay with the event, so reuse allocates nothing. */
    pp_event **waits;
    void **native_waits;
    uint32_t wait_count;
    uint32_t wait_capacity;
};

typedef struct pp_supply {
    pp_context *context;
    bool timed;
    struct pp_event_list idle; /* the latest first */
    size_t idle_count;
    size_t size;                      /* its driver events, idle or taken */
    TAILQ_HEAD(, pp_slab) open_slabs; /* those with a vacant slot */

    uint64_t period_began;
    size_t fewest_idle; /* in this period */
    size_t surplus;     /* idle events that have yet to be destroyed */

    size_t creations_to_regret; /* so many more would show that the last surplus was needed */
    uint64_t unused_since;      /* that surplus */
    unsigned regrets;
    uint64_t patience;
} pp_supply;

void pp_supply_init(pp_supply *supply, pp_context *context, bool timed);

/* Gives an event with one reference. PP_EXHAUSTED if none is idle and the driver has no room. */
pp_status pp_supply_take(pp_supply *supply, uint64_t now, pp_event **event);

/* Neither the device nor any thread may refer to `event` any more. */
static inline void pp_supply_give_back(pp_supply *supply, pp_event *event) {
    TAILQ_INSERT_HEAD(&supply->idle, event, link);
    supply->idle_count++;
}

/* Destroys events that the load has stopped using: a few, or all if a queue has just `finished`. */
void pp_supply_review(pp_supply *supply, uint64_t now, bool finished);

/* Returns to the driver all that is not taken. With no event taken, nothing is left to free. */
void pp_supply_trim(pp_supply *supply);

#endif
