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

void pp_vector_widen(pp_vector_clock *clock, uint32_t length) {
    uint32_t room = LEAST_ROOM;
    while (room < length)
        room *= 2;
    pp_ticks *larger = pp_spares_take(spares_for(room), room * sizeof *larger);
    for (uint32_t slot = 0; slot < clock->length; slot++)
        larger[slot] = clock->slots[slot];
    if (clock->slots)
        pp_spares_give(spares_for(clock->room), clock->slots);
    clock->slots = larger;
    clock->room = (uint16_t)room;
}

void pp_vector_join(pp_vector_clock *clock, const pp_vector_clock *other) {
    pp_vector_lengthen(clock, other->length);
    for (uint32_t slot = 0; slot < other->length; slot++) {
        pp_ticks *own = &clock->slots[slot], theirs = other->slots[slot];
        *own = (pp_ticks){MAX(own->before, theirs.before), MAX(own->visible, theirs.visible)};
    }
}

void pp_vector_join_visible(pp_vector_clock *clock, const pp_vector_clock *other) {
    pp_vector_lengthen(clock, other->length);
    for (uint32_t slot = 0; slot < other->length; slot++)
        clock->slots[slot].visible = MAX(clock->slots[slot].visible, other->slots[slot].visible);
}
