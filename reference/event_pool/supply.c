#include "event_pool/supply.h"

#include "device/event.h"

#include <stdlib.h>

enum {
    SLAB_EVENTS = 64,
    /* Events are limited apart from slabs, or one held event in each slab would keep them all. */
    MOST_IDLE = 40,
};

typedef struct pp_slab {
    pp_device_slab device;
    unsigned created; /* the slots that are not vacant */
    unsigned taken;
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
    supply->spare = slab;
    return PP_OK;
}

static void add_idle(pp_supply *supply, pp_event *event) {
    TAILQ_INSERT_HEAD(&supply->idle, event, link);
    supply->idle_count++;
}

static void remove_idle(pp_supply *supply, pp_event *event) {
    TAILQ_REMOVE(&supply->idle, event, link);
    supply->idle_count--;
}

static pp_status create_idle_event(pp_supply *supply) {
    pp_status status = TAILQ_EMPTY(&supply->open_slabs) ? add_slab(supply) : PP_OK;
    if (status != PP_OK)
        return status;
    pp_slab *slab = TAILQ_FIRST(&supply->open_slabs);
    pp_event *event = TAILQ_FIRST(&slab->vacant);
    uint32_t index = (uint32_t)(event - slab->events);
    status = pp_device_event_create(supply->context, &slab->device, index, &event->native);
    if (status != PP_OK)
        return status;
    slab->created++;
    TAILQ_REMOVE(&slab->vacant, event, link);
    if (TAILQ_EMPTY(&slab->vacant))
        TAILQ_REMOVE(&supply->open_slabs, slab, link);
    add_idle(supply, event);
    return PP_OK;
}

static void vacate(pp_supply *supply, pp_event *event) {
    pp_slab *slab = event->slab;
    pp_device_event_destroy(supply->context, event->native);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see an event leave the idle list */
    free(event->waits);
    free(event->native_waits);
    *event = (pp_event){.slab = slab, .supply = supply};
    if (TAILQ_EMPTY(&slab->vacant))
        TAILQ_INSERT_TAIL(&supply->open_slabs, slab, link);
    TAILQ_INSERT_HEAD(&slab->vacant, event, link);
    slab->created--;
}

/* None of its events is taken, so each is idle or vacant. */
static void destroy_slab(pp_supply *supply, pp_slab *slab) {
    for (unsigned index = 0; index < SLAB_EVENTS; index++) {
        pp_event *event = &slab->events[index];
        if (event->native) {
            remove_idle(supply, event);
            vacate(supply, event);
        }
    }
    TAILQ_REMOVE(&supply->open_slabs, slab, link);
    pp_device_slab_destroy(supply->context, &slab->device);
    free(slab);
}

pp_status pp_supply_take(pp_supply *supply, pp_event **taken) {
    pp_status status = TAILQ_EMPTY(&supply->idle) ? create_idle_event(supply) : PP_OK;
    if (status != PP_OK)
        return status;
    pp_event *event = TAILQ_FIRST(&supply->idle);
    remove_idle(supply, event);
    event->slab->taken++;
    if (supply->spare == event->slab)
        supply->spare = NULL;
    *taken = event;
    return PP_OK;
}

/* Keeps one unused slab, or a load that hovers at a slab's edge would make one each launch. */
static void choose_spare(pp_supply *supply, pp_slab *unused) {
    pp_slab *other = supply->spare;
    supply->spare = other && other->created >= unused->created ? other : unused;
    if (other)
        destroy_slab(supply, supply->spare == other ? unused : other);
}

void pp_supply_give_back(pp_supply *supply, pp_event *event) {
    pp_slab *slab = event->slab;
    if (supply->idle_count < MOST_IDLE &&
        pp_device_event_reset(supply->context, event->native) == PP_OK)
        add_idle(supply, event);
    else
        vacate(supply, event);
    if (--slab->taken == 0)
        choose_spare(supply, slab);
}

void pp_supply_trim(pp_supply *supply) {
    while (!TAILQ_EMPTY(&supply->idle)) {
        pp_event *event = TAILQ_FIRST(&supply->idle);
        remove_idle(supply, event);
        vacate(supply, event);
    }
    if (supply->spare)
        destroy_slab(supply, supply->spare);
    supply->spare = NULL;
}
