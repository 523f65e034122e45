/* A request's key, as the cache hashes and compares it.
 *
 * A short key is one part of up to 16 bytes. It is read once, into two words that stand for it from
 * then on, so a hit on it runs no loop and calls nothing. */
#ifndef POOLPROOF_CACHE_KEY_H
#define POOLPROOF_CACHE_KEY_H

#include "branch.h"

#include <limits.h>
#include <poolproof/cache.h>
#include <stdbool.h>
#include <string.h>

/* Whose entry it is: 0 in shared scope, and in thread scope this, made from a reader's serial. The
 * low byte is left for a size. */
static inline uint64_t pp_key_owner(uint64_t serial) {
    return serial << CHAR_BIT;
}

/* Equal keys have equal digests. Short keys with equal digests are equal. */
typedef struct pp_key_digest {
    uint64_t words[2]; /* a short key's bytes, or another's hash and number of parts */
    uint64_t tag;
    uint64_t owner_and_size; /* the size is that of a short key, and 0 for another */
} pp_key_digest;

/* All that tells one entry from another. */
typedef struct pp_cache_key {
    pp_key_digest digest;
    uint32_t hash;
    /* What the digest cannot vouch for: none of a short key's parts, and all of another's. */
    const pp_cache_key_part *parts;
    size_t part_count;
} pp_cache_key;

/* Returns false if a count or a size has no data. The key borrows the request's parts. */
bool pp_key_make(const pp_cache_request *request, uint64_t owner, pp_cache_key *key);

static inline bool pp_key_is_short(const pp_cache_request *request) {
    const pp_cache_key_part *part = request->key;
    return PP_USUALLY(request->part_count == 1) && PP_USUALLY(part) && PP_USUALLY(part->data) &&
           PP_USUALLY(part->size > 0 && part->size <= 2 * sizeof(uint64_t));
}

static inline uint64_t pp_key_read(const unsigned char *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

/* Every bit of both factors reaches the middle of their product, which this folds together. */
static inline uint64_t pp_key_mix(uint64_t left, uint64_t right) {
    return (left * right) ^ (uint64_t)((unsigned __int128)left * right >> 64);
}

/* pp_key_make, for a key that is known to be short. */
static inline pp_cache_key pp_key_make_short(const pp_cache_request *request, uint64_t owner) {
    const unsigned char *bytes = request->key->data;
    size_t size = request->key->size;
    /* The two ends overlap as far as they must, and so cover every byte and read no other. */
    uint64_t head, tail;
    if (PP_USUALLY(size >= 8)) {
        head = pp_key_read(bytes, 8);
        tail = pp_key_read(bytes + size - 8, 8);
    } else if (size >= 4) {
        head = pp_key_read(bytes, 4);
        tail = pp_key_read(bytes + size - 4, 4);
    } else {
        head = bytes[0];
        tail = bytes[size / 2] << 8 | bytes[size - 1];
    }
    uint64_t owner_and_size = owner | size;
    /* The fractions of the golden ratio and of pi: any well-mixed constants would do. */
    const uint64_t golden = 0x9e3779b97f4a7c15, pi = 0x243f6a8885a308d3;
    uint64_t hash = pp_key_mix(head ^ golden, tail ^ pi) ^
                    pp_key_mix(request->tag ^ pi, owner_and_size ^ golden);
    return (pp_cache_key){
        .digest = {.words = {head, tail}, .tag = request->tag, .owner_and_size = owner_and_size},
        .hash = (uint32_t)hash,
    };
}

/* Undoes pp_key_owner. */
static inline uint64_t pp_key_serial(const pp_key_digest *digest) {
    return digest->owner_and_size >> CHAR_BIT;
}

static inline bool pp_key_digests_match(const pp_key_digest *left, const pp_key_digest *right) {
    return left->words[0] == right->words[0] && left->words[1] == right->words[1] &&
           left->tag == right->tag && left->owner_and_size == right->owner_and_size;
}

#endif
