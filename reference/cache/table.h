/* Finds a cache's entries and counts their pins, with no lock and no write to shared memory.
 *
 * Each entry has a numbered slot, and each slot a counter for each lane (see roster.h). A lane's
 * counters lie together in rows, apart from other lanes'. A pin is one count in one counter, so any
 * thread can take it off, and a remover reads one word for each lane, however many pins there are.
 * In thread scope only one thread hits an entry, so a row for each would be mostly waste. There all
 * threads use lane 0, and its counters are a cache line apart.
 *
 * An index maps hashes to slots, but only as a hint: a reader may miss an entry that is being
 * moved, or be sent to a slot that has since been emptied or reused. Slots, rows and outgrown
 * indexes last as long as the table, so any slot can be pinned at any time.
 *
 * Why a pinned entry is never freed. With no lock, a reader
 *     (1) adds to its counter, and then (2) sees whether the slot is open.
 * Under the cache's lock, a remover
 *     (3) closes the slot, and then (4) reads its counters.
 * All four are sequentially consistent, so (2) sees (3) or (4) sees (1). Either the reader lets go
 * without touching the entry, or the entry is spared. Rows are made under the lock, so a row that
 * (4) does not see is only used after (3). Unpinning releases and (4) acquires, so every read of a
 * value comes before its release.
 *
 * Why an entry is freed as soon as it can be. If (4) finds a pin, it marks that counter as watched,
 * in one atomic step that fails if the pins have gone. So whoever takes the last one off sees the
 * mark, takes the lock, clears the mark and repeats (4). A slot has at most one mark, and marks
 * change only under the lock. */
#ifndef POOLPROOF_CACHE_TABLE_H
#define POOLPROOF_CACHE_TABLE_H

#include "cache/roster.h"
#include "thread_pool/cache_line.h"

#include <stdatomic.h>
#include <stdbool.h>

/* From its lowest bit: the mark, the pins that are held, and the hits so far, which wrap round. */
typedef _Atomic uint64_t pp_counter;
#define PP_WATCHED UINT64_C(1)
#define PP_ONE_PIN UINT64_C(2)
#define PP_ONE_HIT (UINT64_C(1) << 40)

typedef struct pp_cache_entry pp_cache_entry;

typedef struct pp_slot {
    pp_cache_entry *entry;
    atomic_bool open; /* publishes `entry` */
    uint32_t hash, hits_seen, next_free;
} pp_slot;

typedef struct pp_bucket {
    _Atomic uint32_t hash, slot; /* 0 is no slot */
    pp_cache_entry *_Atomic entry;
} pp_bucket;

/* A table grows by a segment that doubles it. One of size N has the slots from N up to 2 N, and an
 * index of all the slots so far, with linear probing. */
typedef struct pp_segment {
    pp_bucket *buckets;
    uint32_t size, bucket_mask;
    uint32_t spacing; /* of the counters in a row */
    uint32_t lanes;   /* none from here on has a row */
    pp_counter *_Atomic rows[PP_LANES];
    PP_OWN_CACHE_LINE pp_slot slots[];
} pp_segment;

typedef struct pp_table {
    pp_segment *_Atomic newest; /* publishes `segments` */
    pp_segment *segments[32];   /* by the logarithm of their size */
    uint32_t first_free;
} pp_table;

typedef struct pp_search {
    uint32_t hash;
    uint32_t tried; /* buckets so far; start it at 0 */
    uint32_t slot;
    pp_cache_entry *entry; /* without the lock it may have been freed, and is only to prefetch */
} pp_search;

/* The table must be zeros. If this fails there is nothing to free. */
pp_status pp_table_init(pp_table *table, bool thread_scope);
void pp_table_free(pp_table *table);
bool pp_table_has_pins(pp_table *table);

/* The functions from here to pp_table_recycle need the cache's lock. */

/* Puts `entry` in an open slot, pinned and watched in `lane`. Sets `*slot` before others see it. */
pp_status pp_table_add(pp_table *table, pp_cache_entry *entry, uint32_t hash, uint32_t lane,
                       uint32_t *slot);

/* Returns the counter, having made its row if need be; or null for lack of memory. */
pp_counter *pp_table_admit(pp_table *table, uint32_t slot, uint32_t lane);

/* Whether it has been hit since the last call. At first that may count a former entry's hits. */
bool pp_table_was_hit(pp_table *table, uint32_t slot);

/* Step (4), for a slot with no mark. Returns whether it found a pin, and so left one. */
bool pp_table_watch(pp_table *table, uint32_t slot);

/* Clears the mark, and returns true, if the counter has one and no pins. */
bool pp_table_unwatch(pp_table *table, uint32_t slot, uint32_t lane);

/* Step (3), which also takes the slot out of the index. */
void pp_table_close(pp_table *table, uint32_t slot);

/* Frees a closed slot in which pp_table_watch has found no pin. */
void pp_table_recycle(pp_table *table, uint32_t slot);

static inline pp_segment *pp_table_segment(pp_table *table, uint32_t slot) {
    return table->segments[31 ^ __builtin_clz(slot)];
}

static inline pp_slot *pp_table_slot(pp_table *table, uint32_t slot) {
    pp_segment *segment = pp_table_segment(table, slot);
    return &segment->slots[slot - segment->size];
}

static inline pp_bucket *pp_table_bucket(pp_segment *index, uint32_t position) {
    return &index->buckets[position & index->bucket_mask];
}

/* Returns null until the lane has been admitted to the slot's segment. */
static inline pp_counter *pp_table_counter(pp_table *table, uint32_t slot, uint32_t lane) {
    pp_segment *segment = pp_table_segment(table, slot);
    pp_counter *row = atomic_load_explicit(&segment->rows[lane], memory_order_acquire);
    return row ? &row[(size_t)(slot - segment->size) * segment->spacing] : NULL;
}

/* Finds the next slot that seems to have the hash, or returns false. */
static inline bool pp_table_search(pp_table *table, pp_search *search) {
    pp_segment *index = atomic_load_explicit(&table->newest, memory_order_acquire);
    for (;;) {
        pp_bucket *bucket = pp_table_bucket(index, search->hash + search->tried++);
        search->slot = atomic_load_explicit(&bucket->slot, memory_order_relaxed);
        search->entry = atomic_load_explicit(&bucket->entry, memory_order_relaxed);
        if (!search->slot ||
            atomic_load_explicit(&bucket->hash, memory_order_relaxed) == search->hash)
            return search->slot;
    }
}

/* Steps (1) and (2). Returns the entry, or null if the slot is closed. It is pinned either way. */
static inline pp_cache_entry *pp_table_pin(pp_slot *slot, pp_counter *counter) {
    atomic_fetch_add(counter, PP_ONE_PIN + PP_ONE_HIT);
    return atomic_load(&slot->open) ? slot->entry : NULL;
}

/* Returns whether that was the last pin of a watched counter. */
static inline bool pp_table_unpin(pp_counter *counter) {
    uint64_t before = atomic_fetch_sub_explicit(counter, PP_ONE_PIN, memory_order_release);
    return before % PP_ONE_HIT == PP_ONE_PIN + PP_WATCHED;
}

#endif
