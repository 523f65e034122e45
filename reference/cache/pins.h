/* Pins are hazard pointers: words that belong to one thread, each naming an entry that must not be
 * freed. Pinning and unpinning write that word and nothing else, so hits on different cores share
 * no cache line. The cost falls on removal, which looks at every pin.
 *
 * Why a pinned entry is never freed. With no lock, a reader
 *     (1) stores the entry in its pin, then (2) finds it still in the bucket that it came from.
 * Under the store's lock, a remover
 *     (3) overwrites every bucket that holds the entry, then (4) reads every pin.
 * All four are sequentially consistent, so they have one total order on any processor. If (2) sees
 * the entry, it precedes (3), so (1) precedes (4), and the remover sees the pin. If not, the reader
 * unpins without having touched the entry. New blocks of pins and new readers are also published
 * by sequentially consistent stores, before (1), so (4) does not overlook them.
 *
 * Why an entry is freed as soon as it can be. The remover sets WATCHED in each pin that it finds,
 * by compare-and-swap, and counts them in the entry. Unpinning is an exchange on the same word, so
 * either the swap fails and that pin is not counted, or the exchange returns the mark and its
 * thread takes the lock to count down. Whoever reaches zero deals with the entry.
 *
 * Why reads of a value happen before its release. Unpinning releases, and (4) acquires that or a
 * later store by the pin's thread, which acquired it when it found the pin free.
 *
 * Between its first look and (1), a reader's entry may be freed and the address used for another.
 * That is harmless: it pins the new entry, perhaps watched, and compares keys only afterwards. */
#ifndef POOLPROOF_CACHE_PINS_H
#define POOLPROOF_CACHE_PINS_H

#include "cache/entry.h"

#include <stdalign.h>

enum {
    PP_PIN_WATCHED = 1,
    PP_PINS_A_BLOCK = 15,
    PP_CACHE_LINE = 128, /* processors fetch lines of 64 bytes in pairs */
};

struct pp_cache_pin {
    _Atomic uintptr_t word; /* 0, or an entry's address, perhaps with PP_PIN_WATCHED */
};

typedef struct pp_pin_block {
    alignas(PP_CACHE_LINE) pp_cache_pin pins[PP_PINS_A_BLOCK];
    struct pp_pin_block *next;
} pp_pin_block;

/* One thread's pins. Only that thread fills them, but any may empty them. All zeros is valid. */
typedef struct pp_pin_set {
    pp_pin_block *_Atomic blocks;
    pp_cache_pin *latest; /* the pin to try first */
} pp_pin_set;

void pp_pin_set_free(pp_pin_set *set);
bool pp_pin_set_in_use(pp_pin_set *set);

/* Marks the unmarked pins on `entry`, and returns how many. Needs the store's lock. */
size_t pp_pin_set_watch(pp_pin_set *set, const pp_cache_entry *entry);

/* The slow half of pp_pin_set_spare. */
pp_cache_pin *pp_pin_set_search(pp_pin_set *set);

static inline bool pp_pin_is_free(pp_cache_pin *pin) {
    return atomic_load_explicit(&pin->word, memory_order_acquire) == 0;
}

/* Returns a free pin, or null for lack of memory. Fill it before running any of the user's code,
 * which might be given the same one. */
static inline pp_cache_pin *pp_pin_set_spare(pp_pin_set *set) {
    return set->latest && pp_pin_is_free(set->latest) ? set->latest : pp_pin_set_search(set);
}

static inline void pp_pin_fill(pp_cache_pin *pin, const pp_cache_entry *entry) {
    atomic_store(&pin->word, (uintptr_t)entry);
}

/* Fills `pin` already marked. The caller holds the store's lock, and counts it. */
static inline void pp_pin_fill_watched(pp_cache_pin *pin, const pp_cache_entry *entry) {
    atomic_store(&pin->word, (uintptr_t)entry | PP_PIN_WATCHED);
}

/* Frees `pin`. Returns its entry if it was watched, and null otherwise. */
static inline pp_cache_entry *pp_pin_empty(pp_cache_pin *pin) {
    uintptr_t word = atomic_exchange(&pin->word, 0);
    return word & PP_PIN_WATCHED ? (pp_cache_entry *)(word - PP_PIN_WATCHED) : NULL;
}

#endif
