#include "cache/entry.h"

#include <stdlib.h>

static size_t saturating_add(size_t left, size_t right) {
    return left > SIZE_MAX - right ? SIZE_MAX : left + right;
}

static void copy_key(unsigned char *stored, const pp_cache_key *key) {
    for (size_t index = 0; index < key->part_count; index++) {
        const pp_cache_key_part *part = &key->parts[index];
        memcpy(stored, &part->size, sizeof part->size);
        stored += sizeof part->size;
        if (part->size > 0)
            memcpy(stored, part->data, part->size);
        stored += part->size;
    }
}

pp_cache_entry *pp_cache_entry_create(const pp_cache_key *key, uint64_t builder) {
    size_t key_size = key->part_count * sizeof(size_t);
    for (size_t index = 0; index < key->part_count; index++)
        key_size = saturating_add(key_size, key->parts[index].size);
    if (key_size > PTRDIFF_MAX - sizeof(pp_cache_entry))
        return NULL;

    pp_cache_entry *entry = malloc(sizeof *entry + key_size);
    if (!entry)
        return NULL;
    *entry = (pp_cache_entry){
        .hash = key->hash,
        .builder = builder,
        .key_size = key_size,
        .digest = key->digest,
        .place = PP_ENTRY_GONE,
        .state = PP_ENTRY_BUILDING,
    };
    copy_key(entry->key, key);
    return entry;
}

void pp_cache_entry_destroy(pp_cache_entry *entry) {
    if (entry->value.release)
        entry->value.release(entry->value.data);
    free(entry);
}

size_t pp_cache_entry_charge(const pp_cache_entry *entry) {
    return saturating_add(sizeof *entry + entry->key_size, entry->value.size);
}
