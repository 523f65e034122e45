#include "cache/index.h"

#include <stdlib.h>

enum {
    FIRST_BUCKETS = 16,
    BUCKETS_AN_ENTRY = 4, /* at least; so sparse that most hits are in the first bucket tried */
};

static size_t most_entries(size_t mask) {
    return (mask + 1) / BUCKETS_AN_ENTRY;
}

static size_t all_buckets(size_t mask) {
    return mask + 1 + most_entries(mask);
}

static pp_cache_table *create_table(size_t mask) {
    pp_cache_table *table = calloc(1, sizeof *table + all_buckets(mask) * sizeof(pp_cache_bucket));
    if (table)
        table->mask = mask;
    return table;
}

static pp_cache_entry *entry_at(pp_cache_table *table, size_t position) {
    return atomic_load_explicit(&table->buckets[position].entry, memory_order_relaxed);
}

static void fill(pp_cache_bucket *bucket, pp_cache_entry *entry) {
    atomic_store_explicit(&bucket->hash, entry->hash, memory_order_relaxed);
    atomic_store(&bucket->entry, entry);
}

static void insert(pp_cache_table *table, pp_cache_entry *entry) {
    size_t position = entry->hash & table->mask;
    while (entry_at(table, position))
        position++;
    fill(&table->buckets[position], entry);
}

static pp_status grow(pp_cache_index *index) {
    pp_cache_table *old = atomic_load(&index->table);
    pp_cache_table *table = create_table(2 * old->mask + 1);
    if (!table)
        return PP_NO_MEMORY;
    table->outgrown = old;
    for (size_t position = 0; position < all_buckets(old->mask); position++) {
        pp_cache_entry *entry = entry_at(old, position);
        if (entry)
            insert(table, entry);
    }
    atomic_store(&index->table, table);

    /* A reader may stay in the old table for any time, and later removals do not reach it. */
    for (size_t position = 0; position < all_buckets(old->mask); position++)
        if (entry_at(old, position))
            atomic_store(&old->buckets[position].entry, NULL);
    return PP_OK;
}

pp_status pp_cache_index_init(pp_cache_index *index) {
    pp_cache_table *table = create_table(FIRST_BUCKETS - 1);
    *index = (pp_cache_index){.table = table};
    return table ? PP_OK : PP_NO_MEMORY;
}

void pp_cache_index_free(pp_cache_index *index) {
    pp_cache_table *table = atomic_load(&index->table);
    while (table) {
        pp_cache_table *outgrown = table->outgrown;
        free(table);
        table = outgrown;
    }
}

pp_cache_entry *pp_cache_index_find(pp_cache_index *index, const pp_cache_key *key) {
    pp_cache_table *table = atomic_load(&index->table);
    for (size_t position = key->hash & table->mask;; position++) {
        pp_cache_entry *entry = entry_at(table, position);
        if (!entry || (entry->hash == key->hash && pp_cache_entry_matches(entry, key)))
            return entry;
    }
}

pp_status pp_cache_index_add(pp_cache_index *index, pp_cache_entry *entry) {
    if (index->count >= most_entries(atomic_load(&index->table)->mask)) {
        pp_status status = grow(index);
        if (status != PP_OK)
            return status;
    }
    insert(atomic_load(&index->table), entry);
    index->count++;
    return PP_OK;
}

void pp_cache_index_remove(pp_cache_index *index, const pp_cache_entry *entry) {
    pp_cache_table *table = atomic_load(&index->table);
    size_t gap = entry->hash & table->mask;
    while (entry_at(table, gap) != entry)
        gap++;

    /* Pull back each later entry whose search passes the gap, so that no tombstone is needed. */
    pp_cache_entry *later;
    for (size_t position = gap + 1; (later = entry_at(table, position)); position++) {
        if ((later->hash & table->mask) <= gap) {
            fill(&table->buckets[gap], later);
            gap = position;
        }
    }
    atomic_store(&table->buckets[gap].entry, NULL);
    index->count--;
}
