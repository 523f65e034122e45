/* Vector clocks. Each thread counts its own ticks in a slot, and a clock says up to which tick of
 * each slot something is known. */
#ifndef POOLPROOF_PROBE_MEMORY_VECTOR_CLOCK_H
#define POOLPROOF_PROBE_MEMORY_VECTOR_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

enum {
    PP_SLOTS = 256,
    PP_TOTAL_ORDER = 0 /* the slot that counts sequentially consistent accesses; no thread's */
};

typedef struct pp_ticks {
    uint32_t before;  /* what the slot did up to here happens before */
    uint32_t visible; /* what it stored or loaded up to here cannot be missed; never less */
} pp_ticks;

/* All zeros knows nothing, and holds no memory. */
typedef struct pp_vector_clock {
    pp_ticks *slots;
    uint16_t length, room;
} pp_vector_clock;

static inline pp_ticks pp_vector_read(const pp_vector_clock *clock, uint32_t slot) {
    return slot < clock->length ? clock->slots[slot] : (pp_ticks){0};
}

/* Makes room for `length` slots, which is more than it has. */
void pp_vector_widen(pp_vector_clock *clock, uint32_t length);

static inline void pp_vector_lengthen(pp_vector_clock *clock, uint32_t length) {
    if (length > clock->room)
        pp_vector_widen(clock, length);
    while (clock->length < length)
        clock->slots[clock->length++] = (pp_ticks){0};
}

/* Lengthens the clock if need be. The result is valid until the clock next changes. */
static inline pp_ticks *pp_vector_slot(pp_vector_clock *clock, uint32_t slot) {
    pp_vector_lengthen(clock, slot + 1);
    return &clock->slots[slot];
}

/* Teaches `clock` all that `other` knows; or only what is visible to it. */
void pp_vector_join(pp_vector_clock *clock, const pp_vector_clock *other);
void pp_vector_join_visible(pp_vector_clock *clock, const pp_vector_clock *other);

static inline void pp_vector_clear(pp_vector_clock *clock) {
    clock->length = 0;
}

/* Clears it, and lets other clocks have its memory. */
void pp_vector_free(pp_vector_clock *clock);

#endif
