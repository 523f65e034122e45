/* Hashes, stores and compares the parts of a key. A stored part is its size, and then its bytes.
 * Parts are read 16 bytes at a time from both ends, which overlap as far as they must to cover
 * every byte and no other. For the short parts of most keys that is quicker than a library's call.
 */
#ifndef POOLPROOF_CACHE_KEY_H
#define POOLPROOF_CACHE_KEY_H

#include "branch.h"

#include <poolproof/cache.h>
#include <stdbool.h>
#include <string.h>

/* The fractions of the golden ratio and of pi: any well-mixed constants would do. */
#define PP_GOLDEN UINT64_C(0x9e3779b97f4a7c15)
#define PP_PI UINT64_C(0x243f6a8885a308d3)

static inline size_t pp_saturating_add(size_t left, size_t right) {
    return left > SIZE_MAX - right ? SIZE_MAX : left + right;
}

static inline uint64_t pp_key_read(const void *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

/* Every bit of both factors reaches the middle of their product, which this folds together. */
static inline uint64_t pp_key_mix(uint64_t state, const void *first, const void *second,
                                  size_t size) {
    unsigned __int128 product = pp_key_read(first, size) ^ PP_PI;
    product *= pp_key_read(second, size) ^ state;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t pp_key_hash_part(const unsigned char *bytes, size_t size) {
    uint64_t front = (size + 1) * PP_GOLDEN, back = ~front;
    if (PP_USUALLY(size >= 16)) {
        for (const unsigned char *end = bytes + size; bytes < end; bytes += 16, end -= 16) {
            front = pp_key_mix(front, bytes, bytes + 8, 8);
            back = pp_key_mix(back, end - 16, end - 8, 8);
        }
        return front + back;
    }
    if (size >= 8)
        return pp_key_mix(front, bytes, bytes + size - 8, 8);
    if (size >= 4)
        return pp_key_mix(front, bytes, bytes + size - 4, 4);
    for (size_t index = 0; index < size; index++)
        front = (front ^ bytes[index]) * PP_PI;
    return front;
}

/* Returns false if a count or a size has no data. */
static inline bool pp_key_hash(const pp_cache_request *request, uint64_t owner, uint32_t *hash) {
    if (!request->key && request->part_count > 0)
        return false;
    uint64_t state = pp_key_mix(owner ^ PP_GOLDEN, &request->tag, &request->tag, 8);
    for (size_t index = 0; index < request->part_count; index++) {
        const pp_cache_key_part *part = &request->key[index];
        if (!part->data && part->size > 0)
            return false;
        state = (state ^ pp_key_hash_part(part->data, part->size)) * PP_GOLDEN;
    }
    *hash = (uint32_t)(state >> 32);
    return true;
}

static inline size_t pp_key_stored_size(const pp_cache_request *request) {
    size_t size = request->part_count * sizeof(size_t);
    for (size_t index = 0; index < request->part_count; index++)
        size = pp_saturating_add(size, request->key[index].size);
    return size;
}

static inline void pp_key_store(const pp_cache_request *request, unsigned char *stored) {
    for (size_t index = 0; index < request->part_count; index++) {
        const pp_cache_key_part *part = &request->key[index];
        stored = mempcpy(stored, &part->size, sizeof part->size);
        if (part->size > 0)
            stored = mempcpy(stored, part->data, part->size);
    }
}

static inline bool pp_key_same_bytes(const unsigned char *left, const unsigned char *right,
                                     size_t size) {
    typedef uint64_t block __attribute__((vector_size(16), aligned(1), may_alias));
    if (PP_RARELY(size < 16))
        return size == 0 || memcmp(left, right, size) == 0;
    block differences = {0};
    for (size_t front = 0, back = size; front < back; front += 16, back -= 16) {
        differences |= *(const block *)(left + front) ^ *(const block *)(right + front);
        differences |= *(const block *)(left + back - 16) ^ *(const block *)(right + back - 16);
    }
    return (differences[0] | differences[1]) == 0;
}

/* `stored` must have as many parts as the request. */
static inline bool pp_key_matches(const pp_cache_request *request, const unsigned char *stored) {
    for (size_t index = 0; index < request->part_count; index++) {
        const pp_cache_key_part *part = &request->key[index];
        if (memcmp(stored, &part->size, sizeof part->size) != 0 ||
            !pp_key_same_bytes(stored + sizeof part->size, part->data, part->size))
            return false;
        stored += sizeof part->size + part->size;
    }
    return true;
}

#endif
