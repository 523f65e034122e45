/* Keeps the events that a load uses, and gives the driver back the rest.
 *
 * Time passes in periods. One begins whenever the idle events are down to the spares, and lasts for
 * as many launches as there are events, which is enough for a step to use them all. What has lain
 * idle through a whole period is surplus. A finish ends a period early if the load hardly drew on
 * the idle events, so that a burst goes back soon.
 *
 * A large step that is followed by small ones looks just like a burst, until it comes again. So the
 * supply counts its regrets: the times that it has had to make a surplus anew. From the second on,
 * periods are long enough for the load to come back, and no finish cuts them short. */
#include "event_pool/supply.h"

#include "device/event.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    SLAB_EVENTS = 64,
    SPARE_EVENTS = 32,
    REGRETS_OF_A_STEADY_LOAD = 2,
    /* In launches for each event. To make an event that seldom costs next to nothing. */
    MOST_PATIENCE = 1024,
};

typedef struct pp_slab {
    pp_device_slab device;
    unsigned created; /* the slots that are not vacant */
    struct pp_event_list vacant;
    TAILQ_ENTRY(pp_slab) link; /* among the open slabs, while `vacant` is not empty */
    pp_event events[SLAB_EVENTS];
} pp_slab;

void pp_supply_init(pp_supply *supply, pp_context *context, bool timed) {
    *supply = (pp_supply){.context = context, .timed = timed};
    TAILQ_INIT(&supply->idle);
    TAILQ_INIT(&supply->open_slabs);
}

static pp_status add_slab(pp_supply *supply) {
    pp_slab *slab = calloc(1, sizeof *slab);
    if (!slab)
        return PP_NO_MEMORY;
    slab->device = (pp_device_slab){.capacity = SLAB_EVENTS, .timed = supply->timed};
    pp_status status = pp_device_slab_create(supply->context, &slab->device);
    if (status != PP_OK) {
        free(slab);
        return status;
    }
    TAILQ_INIT(&slab->vacant);
    for (unsigned index = 0; index < SLAB_EVENTS; index++) {
        pp_event *event = &slab->events[index];
        event->slab = slab;
        event->supply = supply;
        TAILQ_INSERT_TAIL(&slab->vacant, event, link);
    }
    TAILQ_INSERT_TAIL(&supply->open_slabs, slab, link);
    return PP_OK;
}

static void destroy_if_empty(pp_supply *supply, pp_slab *slab) {
    if (slab->created > 0)
        return;
    TAILQ_REMOVE(&supply->open_slabs, slab, link);
    pp_device_slab_destroy(supply->context, &slab->device);
    free(slab);
}

static void remove_idle(pp_supply *supply, pp_event *event) {
    TAILQ_REMOVE(&supply->idle, event, link);
    supply->idle_count--;
}

static void note_creation(pp_supply *supply, uint64_t now) {
    supply->size++;
    if (supply->creations_to_regret == 0 || --supply->creations_to_regret > 0)
        return;
    uint64_t enough = MIN(2 * (now - supply->unused_since), MOST_PATIENCE * supply->size);
    if (++supply->regrets >= REGRETS_OF_A_STEADY_LOAD)
        supply->patience = MAX(supply->patience, enough);
}

static pp_status create_idle_event(pp_supply *supply, uint64_t now) {
    pp_status status = TAILQ_EMPTY(&supply->open_slabs) ? add_slab(supply) : PP_OK;
    if (status != PP_OK)
        return status;
    pp_slab *slab = TAILQ_FIRST(&supply->open_slabs);
    pp_event *event = TAILQ_FIRST(&slab->vacant);
    uint32_t index = (uint32_t)(event - slab->events);
    status = pp_device_event_create(supply->context, &slab->device, index, &event->native);
    if (status != PP_OK) {
        destroy_if_empty(supply, slab);
        return status;
    }
    slab->created++;
    TAILQ_REMOVE(&slab->vacant, event, link);
    if (TAILQ_EMPTY(&slab->vacant))
        TAILQ_REMOVE(&supply->open_slabs, slab, link);
    pp_supply_give_back(supply, event);
    note_creation(supply, now);
    return PP_OK;
}

static void vacate(pp_supply *supply, pp_event *event) {
    pp_slab *slab = event->slab;
    pp_device_event_destroy(supply->context, event->native);
    free(event->waits);
    free(event->native_waits);
    *event = (pp_event){.slab = slab, .supply = supply};
    if (TAILQ_EMPTY(&slab->vacant))
        TAILQ_INSERT_TAIL(&supply->open_slabs, slab, link);
    TAILQ_INSERT_HEAD(&slab->vacant, event, link);
    slab->created--;
    supply->size--;
}

static void begin_period(pp_supply *supply, uint64_t now) {
    supply->period_began = now;
    supply->fewest_idle = SIZE_MAX;
}

static void note_idle_count(pp_supply *supply, uint64_t now) {
    if (supply->idle_count > SPARE_EVENTS) {
        supply->fewest_idle = MIN(supply->fewest_idle, supply->idle_count);
    } else {
        begin_period(supply, now);
        supply->surplus = 0;
    }
}

pp_status pp_supply_take(pp_supply *supply, uint64_t now, pp_event **taken) {
    pp_status status = TAILQ_EMPTY(&supply->idle) ? create_idle_event(supply, now) : PP_OK;
    if (status != PP_OK)
        return status;
    pp_event *event = TAILQ_FIRST(&supply->idle);
    remove_idle(supply, event);
    note_idle_count(supply, now);
    event->references = 1;
    *taken = event;
    return PP_OK;
}

/* Goes slab by slab, or the few events that stay would each keep one. Stops after the slab that
 * makes it `enough`. */
static void shed_surplus(pp_supply *supply, size_t enough) {
    supply->surplus = MIN(supply->surplus, supply->idle_count);
    for (size_t shed = 0; shed < enough && supply->surplus > 0;) {
        pp_slab *slab = TAILQ_LAST(&supply->idle, pp_event_list)->slab;
        for (unsigned index = 0; index < SLAB_EVENTS && supply->surplus > 0; index++) {
            pp_event *event = &slab->events[index];
            if (event->native && event->references == 0) {
                remove_idle(supply, event);
                vacate(supply, event);
                supply->surplus--;
                shed++;
            }
        }
        destroy_if_empty(supply, slab);
    }
}

static void declare_surplus(pp_supply *supply) {
    supply->surplus = supply->fewest_idle - SPARE_EVENTS;
    supply->creations_to_regret = (supply->surplus + 1) / 2;
    supply->unused_since = supply->period_began;
}

void pp_supply_review(pp_supply *supply, uint64_t now, bool finished) {
    note_idle_count(supply, now);
    uint64_t length = now - supply->period_began;
    bool ends_early = finished && length > 0 && supply->patience == 0 &&
                      supply->fewest_idle > supply->idle_count / 4 * 3;
    if (ends_early || length > supply->size + supply->patience) {
        declare_surplus(supply);
        begin_period(supply, now);
    }
    shed_surplus(supply, finished ? SIZE_MAX : SLAB_EVENTS / 2);
}

void pp_supply_trim(pp_supply *supply) {
    supply->surplus = supply->idle_count;
    shed_surplus(supply, SIZE_MAX);
}
