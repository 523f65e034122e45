#include "probe/memory/vector_clock.h"

#include "probe/memory/spares.h"

#include <sys/param.h>

enum {
    LEAST_ROOM = 4,
    SIZES = 7
};

_Static_assert(LEAST_ROOM << (SIZES - 1) == PP_SLOTS, "each size is twice the one before");

static pp_spares spares[SIZES];

static pp_spares *spares_for(uint32_t room) {
    return &spares[__builtin_ctz(room / LEAST_ROOM)];
}

void pp_vector_free(pp_vector_clock *clock) {
    if (clock->slots)
        pp_spares_give(spares_for(clock->room), clock->slots);
    *clock = (pp_vector_clock){0};
}

static void lengthen(pp_vector_clock *clock, uint32_t length) {
    if (length > clock->room) {
        pp_vector_clock larger = {.length = clock->length, .room = LEAST_ROOM};
        while (larger.room < length)
            larger.room *= 2;
        larger.slots = pp_spares_take(spares_for(larger.room), larger.room * sizeof(pp_ticks));
        for (uint32_t slot = 0; slot < clock->length; slot++)
            larger.slots[slot] = clock->slots[slot];
        pp_vector_free(clock);
        *clock = larger;
    }
    while (clock->length < length)
        clock->slots[clock->length++] = (pp_ticks){0};
}

pp_ticks *pp_vector_slot(pp_vector_clock *clock, uint32_t slot) {
    lengthen(clock, slot + 1);
    return &clock->slots[slot];
}

void pp_vector_join(pp_vector_clock *clock, const pp_vector_clock *other) {
    lengthen(clock, other->length);
    for (uint32_t slot = 0; slot < other->length; slot++) {
        pp_ticks *own = &clock->slots[slot], theirs = other->slots[slot];
        *own = (pp_ticks){MAX(own->before, theirs.before), MAX(own->visible, theirs.visible)};
    }
}

void pp_vector_join_visible(pp_vector_clock *clock, const pp_vector_clock *other) {
    lengthen(clock, other->length);
    for (uint32_t slot = 0; slot < other->length; slot++)
        clock->slots[slot].visible = MAX(clock->slots[slot].visible, other->slots[slot].visible);
}
