#include "cache/table.h"

#include <sys/param.h>

enum {
    COUNTERS_A_LINE = PP_CACHE_LINE / sizeof(pp_counter),
    FIRST_SIZE = COUNTERS_A_LINE, /* so that every row is whole lines */
    LAST_SIZE = 1 << 28,
    BUCKETS_A_SLOT = 2,
};

static pp_segment *newest(pp_table *table) {
    return atomic_load_explicit(&table->newest, memory_order_relaxed);
}

static uint32_t slot_at(pp_segment *index, uint32_t position) {
    return atomic_load_explicit(&pp_table_bucket(index, position)->slot, memory_order_relaxed);
}

static void fill(pp_bucket *bucket, uint32_t hash, uint32_t slot, pp_cache_entry *entry) {
    atomic_store_explicit(&bucket->hash, hash, memory_order_relaxed);
    atomic_store_explicit(&bucket->entry, entry, memory_order_relaxed);
    atomic_store_explicit(&bucket->slot, slot, memory_order_relaxed);
}

static void insert(pp_segment *index, uint32_t slot, const pp_slot *contents) {
    uint32_t position = contents->hash;
    while (slot_at(index, position))
        position++;
    fill(pp_table_bucket(index, position), contents->hash, slot, contents->entry);
}

static pp_status add_segment(pp_table *table, uint32_t size, uint32_t spacing) {
    uint32_t buckets = 2 * size * BUCKETS_A_SLOT;
    size_t bytes = sizeof(pp_segment) + size * sizeof(pp_slot) + buckets * sizeof(pp_bucket);
    pp_segment *segment = pp_allocate_lines(1, bytes);
    if (!segment)
        return PP_NO_MEMORY;
    segment->buckets = (pp_bucket *)&segment->slots[size];
    segment->size = size;
    segment->bucket_mask = buckets - 1;
    segment->spacing = spacing;
    for (uint32_t slot = FIRST_SIZE; slot < size; slot++)
        if (atomic_load_explicit(&pp_table_slot(table, slot)->open, memory_order_relaxed))
            insert(segment, slot, pp_table_slot(table, slot));
    table->segments[__builtin_ctz(size)] = segment;
    for (uint32_t slot = 2 * size - 1; slot >= size; slot--)
        pp_table_recycle(table, slot);
    atomic_store_explicit(&table->newest, segment, memory_order_release);
    return PP_OK;
}

pp_status pp_table_init(pp_table *table, bool thread_scope) {
    return add_segment(table, FIRST_SIZE, thread_scope ? COUNTERS_A_LINE : 1);
}

void pp_table_free(pp_table *table) {
    for (uint32_t size = newest(table)->size; size >= FIRST_SIZE; size /= 2) {
        pp_segment *segment = pp_table_segment(table, size);
        for (uint32_t lane = 0; lane < segment->lanes; lane++)
            free(pp_table_counter(table, size, lane));
        free(segment);
    }
}

static bool holds_pins(uint64_t count) {
    return count % PP_ONE_HIT >= PP_ONE_PIN;
}

bool pp_table_has_pins(pp_table *table) {
    for (uint32_t slot = FIRST_SIZE; slot < 2 * newest(table)->size; slot++) {
        for (uint32_t lane = 0; lane < pp_table_segment(table, slot)->lanes; lane++) {
            pp_counter *counter = pp_table_counter(table, slot, lane);
            if (counter && holds_pins(atomic_load_explicit(counter, memory_order_relaxed)))
                return true;
        }
    }
    return false;
}

pp_counter *pp_table_admit(pp_table *table, uint32_t slot, uint32_t lane) {
    pp_segment *segment = pp_table_segment(table, slot);
    if (!pp_table_counter(table, slot, lane)) {
        pp_counter *row = pp_allocate_lines(segment->size, segment->spacing * sizeof *row);
        atomic_store_explicit(&segment->rows[lane], row, memory_order_release);
        segment->lanes = MAX(segment->lanes, lane + 1);
    }
    return pp_table_counter(table, slot, lane);
}

pp_status pp_table_add(pp_table *table, pp_cache_entry *entry, uint32_t hash, uint32_t lane,
                       uint32_t *slot) {
    const pp_segment *last = newest(table);
    if (!table->first_free &&
        (last->size == LAST_SIZE || add_segment(table, 2 * last->size, last->spacing) != PP_OK))
        return PP_NO_MEMORY;
    pp_counter *counter = pp_table_admit(table, table->first_free, lane);
    if (!counter)
        return PP_NO_MEMORY;
    *slot = table->first_free;
    pp_slot *taken = pp_table_slot(table, *slot);
    table->first_free = taken->next_free;
    taken->entry = entry;
    taken->hash = hash;
    /* Added, not stored: a reader with a stale hint may have a pin here. */
    atomic_fetch_add_explicit(counter, PP_ONE_PIN + PP_WATCHED, memory_order_relaxed);
    atomic_store_explicit(&taken->open, true, memory_order_release);
    insert(newest(table), *slot, taken);
    return PP_OK;
}

bool pp_table_was_hit(pp_table *table, uint32_t slot) {
    uint32_t hits = 0;
    for (uint32_t lane = 0; lane < pp_table_segment(table, slot)->lanes; lane++) {
        pp_counter *counter = pp_table_counter(table, slot, lane);
        hits += counter ? atomic_load_explicit(counter, memory_order_relaxed) / PP_ONE_HIT : 0;
    }
    uint32_t seen = pp_table_slot(table, slot)->hits_seen;
    pp_table_slot(table, slot)->hits_seen = hits;
    return hits != seen;
}

bool pp_table_watch(pp_table *table, uint32_t slot) {
    for (uint32_t lane = 0; lane < pp_table_segment(table, slot)->lanes; lane++) {
        pp_counter *counter = pp_table_counter(table, slot, lane);
        for (uint64_t count = counter ? atomic_load(counter) : 0; holds_pins(count);)
            if (atomic_compare_exchange_weak_explicit(counter, &count, count + PP_WATCHED,
                                                      memory_order_acquire, memory_order_acquire))
                return true;
    }
    return false;
}

/* Acquires: the last pin may have been the builder's, and the value's size is about to be read. */
bool pp_table_unwatch(pp_table *table, uint32_t slot, uint32_t lane) {
    pp_counter *counter = pp_table_counter(table, slot, lane);
    uint64_t count = atomic_load_explicit(counter, memory_order_relaxed);
    while (count % PP_ONE_HIT == PP_WATCHED)
        if (atomic_compare_exchange_weak_explicit(counter, &count, count - PP_WATCHED,
                                                  memory_order_acquire, memory_order_relaxed))
            return true;
    return false;
}

void pp_table_close(pp_table *table, uint32_t slot) {
    atomic_store(&pp_table_slot(table, slot)->open, false);
    pp_segment *index = newest(table);
    uint32_t gap = pp_table_slot(table, slot)->hash;
    while (slot_at(index, gap) != slot)
        gap++;
    /* Pull back each later bucket whose search passes the gap, so that no tombstone is needed. */
    for (uint32_t position = gap + 1, later; (later = slot_at(index, position)); position++) {
        const pp_slot *contents = pp_table_slot(table, later);
        if (((position - contents->hash) & index->bucket_mask) >= position - gap) {
            fill(pp_table_bucket(index, gap), contents->hash, later, contents->entry);
            gap = position;
        }
    }
    fill(pp_table_bucket(index, gap), 0, 0, NULL);
}

void pp_table_recycle(pp_table *table, uint32_t slot) {
    pp_table_slot(table, slot)->next_free = table->first_free;
    table->first_free = slot;
}
