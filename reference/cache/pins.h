/* Pins are hazard pointers: words that belong to one thread, each naming an entry that must not be
 * freed. Pinning and unpinning are each one plain store to that word, so hits on different cores
 * share no cache line. The cost falls on removal, which fences every thread and looks at every pin.
 *
 * Why a pinned entry is never freed. With no lock, a reader
 *     (1) stores the entry in its pin, then (2) finds it still in the bucket that it came from.
 * Under the store's lock, a remover
 *     (3) overwrites every bucket that holds the entry, fences, then (4) reads every pin.
 * By fence.h, (2) sees (3) or (4) sees (1). In the first case the reader unpins without having
 * touched the entry, and in the second the entry is spared. New readers and new blocks of pins are
 * published by sequentially consistent stores before (1), so (4) does not overlook them.
 *
 * Why an entry is freed as soon as it can be. For each pin that it finds, the remover
 *     (5) marks it as watched, fences, then (6) counts it if it still holds the entry.
 * Whoever releases the pin
 *     (7) empties it, then (8) looks for a mark, and if there is one takes the lock to count down.
 * By fence.h again, (6) sees (7) and takes the mark back, or (8) sees (5). Marks change only under
 * the lock, so each counted one is taken off once, and whoever reaches zero deals with the entry.
 * The pin's own thread makes the same look as (8) before it fills the pin again, so it cannot hide
 * a release by another thread that has yet to count down.
 *
 * Why reads of a value happen before its release. (7) releases, and (4) or (6) acquires that or a
 * later store by the pin's thread, which acquired it when it found the pin free. A counted pin is
 * counted down under the lock, by a thread that has acquired (7) too.
 *
 * Between its first look and (1), a reader's entry may be freed and the address used for another.
 * That is harmless: it pins the new entry, perhaps watched, and compares keys only afterwards. */
#ifndef POOLPROOF_CACHE_PINS_H
#define POOLPROOF_CACHE_PINS_H

#include "cache/entry.h"
#include "cache/fence.h"

#include <stdalign.h>

enum {
    PP_PINS_A_BLOCK = 15,
    PP_CACHE_LINE_PAIR = 128, /* processors fetch lines of 64 bytes in pairs */
};

struct pp_cache_pin {
    _Atomic uintptr_t held;          /* 0, or an entry's address */
    pp_cache_entry *_Atomic watched; /* the mark: null, or the entry that counts this pin */
};

typedef struct pp_pin_block {
    alignas(PP_CACHE_LINE_PAIR) pp_cache_pin pins[PP_PINS_A_BLOCK];
    struct pp_pin_block *next;
} pp_pin_block;

/* One thread's pins. Only that thread fills them, but any may empty them. All zeros is valid. */
typedef struct pp_pin_set {
    pp_pin_block *_Atomic blocks;
    pp_cache_pin *latest; /* the pin to try first */
} pp_pin_set;

void pp_pin_set_free(pp_pin_set *set);
bool pp_pin_set_in_use(pp_pin_set *set);

/* Returns a free pin, or null for lack of memory. Fill it before running any of the user's code,
 * which might be given the same one. */
pp_cache_pin *pp_pin_set_spare(pp_pin_set *set);

/* Marks the unmarked pins on `entry`, and returns how many. Needs the store's lock. */
size_t pp_pin_set_watch(pp_pin_set *set, pp_fence fence, pp_cache_entry *entry);

/* Fills `pin` already marked. The caller holds the store's lock, and counts it. */
void pp_pin_fill_watched(pp_cache_pin *pin, pp_cache_entry *entry);

/* Takes the mark off a pin that has been emptied, and returns the entry to count down. Returns null
 * if there is no such mark. Needs the store's lock. */
pp_cache_entry *pp_pin_unwatch(pp_cache_pin *pin);

static inline bool pp_pin_is_free(pp_cache_pin *pin) {
    uintptr_t held = atomic_load(&pin->held); /* first, as (7) comes before (8) */
    return (held | (uintptr_t)atomic_load(&pin->watched)) == 0;
}

static inline void pp_pin_fill(pp_cache_pin *pin, pp_fence fence, const pp_cache_entry *entry) {
    pp_fence_store(fence, &pin->held, (uintptr_t)entry);
}

/* Returns whether the pin is marked, in which case the store must be told. */
static inline bool pp_pin_empty(pp_cache_pin *pin, pp_fence fence) {
    pp_fence_store(fence, &pin->held, 0);
    return atomic_load(&pin->watched);
}

#endif
