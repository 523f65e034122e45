/* Finds entries by hash: open addressing with linear probing, changed by one writer at a time and
 * read by any number of threads with no lock.
 *
 * A reader with no lock gets only a guess. It may miss an entry that is being moved, or pair one
 * bucket's hash with another's entry, so it must pin the entry, compare the key and, on any doubt,
 * ask again under the lock. Two things are promised to it:
 *
 * - A table is never freed before the index, so the guess reads no freed memory. Tables double, so
 *   all the outgrown ones together are smaller than the current one.
 * - When pp_cache_index_remove returns, no bucket of any table holds the entry, and each was
 *   overwritten by a sequentially consistent store. pins.h builds on that. */
#ifndef POOLPROOF_CACHE_INDEX_H
#define POOLPROOF_CACHE_INDEX_H

#include "cache/entry.h"

typedef struct pp_cache_bucket {
    pp_cache_entry *_Atomic entry;
    _Atomic uint32_t hash;
} pp_cache_bucket;

typedef struct pp_cache_table {
    struct pp_cache_table *outgrown;
    size_t mask; /* the number of buckets at which a search can start, less one */
    /* One more follows those for each entry that the table may hold. So the last is always empty,
     * and no search has to wrap round. */
    pp_cache_bucket buckets[];
} pp_cache_table;

typedef struct pp_cache_index {
    pp_cache_table *_Atomic table;
    size_t count;
} pp_cache_index;

pp_status pp_cache_index_init(pp_cache_index *index);
void pp_cache_index_free(pp_cache_index *index);

/* These three are for the writer. */
pp_cache_entry *pp_cache_index_find(pp_cache_index *index, const pp_cache_key *key);
pp_status pp_cache_index_add(pp_cache_index *index, pp_cache_entry *entry);
void pp_cache_index_remove(pp_cache_index *index, const pp_cache_entry *entry);

/* Returns the first bucket that seems to hold `hash`, and sets `*entry` to what was in it; or
 * returns null. Needs no lock. */
static inline pp_cache_bucket *pp_cache_index_guess(pp_cache_index *index, uint32_t hash,
                                                    pp_cache_entry **entry) {
    pp_cache_table *table = atomic_load_explicit(&index->table, memory_order_acquire);
    pp_cache_bucket *bucket = table->buckets + (hash & table->mask);
    for (; (*entry = atomic_load_explicit(&bucket->entry, memory_order_relaxed)); bucket++)
        if (PP_USUALLY(atomic_load_explicit(&bucket->hash, memory_order_relaxed) == hash))
            return bucket;
    return NULL;
}

#endif
