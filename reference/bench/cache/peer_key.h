/* How the peers hash, keep and compare a key: in place, part by part, with XXH3 inlined and with no
 * seed, which is its quickest form. Unlike the reference, they are compiled for the number of
 * parts.
 */
#ifndef POOLPROOF_BENCH_CACHE_PEER_KEY_H
#define POOLPROOF_BENCH_CACHE_PEER_KEY_H

#include "library.h"

#define XXH_INLINE_ALL
#include <string.h>
#include <xxhash.h>

/* The bytes follow it. */
typedef struct pp_peer_key {
    uint32_t sizes[PP_BENCH_PARTS];
} pp_peer_key;

static inline uint64_t pp_peer_hash(const pp_cache_key_part *key) {
    uint64_t hash = 0;
    for (size_t part = 0; part < PP_BENCH_PARTS; part++)
        hash = 31 * hash + XXH3_64bits(key[part].data, key[part].size);
    return hash;
}

static inline size_t pp_peer_bytes(const pp_cache_key_part *key) {
    size_t bytes = 0;
    for (size_t part = 0; part < PP_BENCH_PARTS; part++)
        bytes += key[part].size;
    return bytes;
}

static inline void pp_peer_keep(pp_peer_key *kept, const pp_cache_key_part *key) {
    char *bytes = (char *)(kept + 1);
    for (size_t part = 0; part < PP_BENCH_PARTS; part++) {
        kept->sizes[part] = (uint32_t)key[part].size;
        bytes = mempcpy(bytes, key[part].data, key[part].size);
    }
}

static inline bool pp_peer_matches(const pp_peer_key *kept, const pp_cache_key_part *key) {
    const char *bytes = (const char *)(kept + 1);
    for (size_t part = 0; part < PP_BENCH_PARTS; bytes += key[part++].size)
        if (kept->sizes[part] != key[part].size ||
            memcmp(bytes, key[part].data, key[part].size) != 0)
            return false;
    return true;
}

#endif
