/* One key with its value, and how keys are compared. */
#ifndef POOLPROOF_CACHE_ENTRY_H
#define POOLPROOF_CACHE_ENTRY_H

#include "cache/key.h"

#include <stdatomic.h>
#include <sys/queue.h>

typedef enum pp_entry_state {
    PP_ENTRY_BUILDING,
    PP_ENTRY_READY,
    PP_ENTRY_FAILED,
} pp_entry_state;

typedef enum pp_entry_place {
    PP_ENTRY_QUEUED,  /* in the index, and charged to the budget */
    PP_ENTRY_HELD,    /* in the index, and known to be pinned */
    PP_ENTRY_RETIRED, /* out of the index; freed with its last watched pin */
    PP_ENTRY_GONE,    /* in none of the store's lists */
} pp_entry_place;

/* What a hit reads comes last, next to the key. */
typedef struct pp_cache_entry {
    /* Guarded by the store's lock. */
    TAILQ_ENTRY(pp_cache_entry) link;
    size_t watched_pins;
    pp_entry_place place;

    /* Fixed before the entry enters the index. */
    uint32_t hash;
    uint64_t builder; /* a reader's serial */
    size_t key_size;
    pp_key_digest digest;

    _Atomic pp_entry_state state;
    atomic_bool used;     /* ready, and hit since eviction last passed it */
    pp_cache_value value; /* published by `state` becoming ready */

    unsigned char key[]; /* each part's size, then its bytes; nothing for a short key */
} pp_cache_entry;

/* Returns an entry that is yet to be built, with a copy of `key`, or null for lack of memory. */
pp_cache_entry *pp_cache_entry_create(const pp_cache_key *key, uint64_t builder);

/* Releases the value, if there is one, and frees the entry. */
void pp_cache_entry_destroy(pp_cache_entry *entry);

/* What a ready entry counts for in the budget. */
size_t pp_cache_entry_charge(const pp_cache_entry *entry);

static inline bool pp_cache_entry_matches(const pp_cache_entry *entry, const pp_cache_key *key) {
    if (PP_RARELY(!pp_key_digests_match(&entry->digest, &key->digest)))
        return false;
    const unsigned char *stored = entry->key;
    for (size_t index = 0; index < key->part_count; index++) {
        const pp_cache_key_part *part = &key->parts[index];
        size_t size;
        memcpy(&size, stored, sizeof size);
        stored += sizeof size;
        if (size != part->size || (size > 0 && memcmp(stored, part->data, size) != 0))
            return false;
        stored += size;
    }
    return true;
}

/* Returns whether the value is ready, and if so notes the hit. It writes only the first time, so
 * that a popular entry stays in every core's cache. The note is released by a thread that has
 * acquired the state, so to acquire the note is to see the value too. */
static inline bool pp_cache_entry_use(pp_cache_entry *entry) {
    if (PP_USUALLY(atomic_load_explicit(&entry->used, memory_order_acquire)))
        return true;
    if (atomic_load_explicit(&entry->state, memory_order_acquire) != PP_ENTRY_READY)
        return false;
    atomic_store_explicit(&entry->used, true, memory_order_release);
    return true;
}

#endif
