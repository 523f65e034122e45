#include "cache/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

bool pp_key_make(const pp_cache_request *request, uint64_t owner, pp_cache_key *key) {
    if (pp_key_is_short(request)) {
        *key = pp_key_make_short(request, owner);
        return true;
    }
    if (!request->key && request->part_count > 0)
        return false;
    uint64_t hash = request->tag ^ (owner << 32);
    for (size_t index = 0; index < request->part_count; index++) {
        const pp_cache_key_part *part = &request->key[index];
        if (part->size == 0)
            continue;
        if (!part->data)
            return false;
        hash = XXH3_64bits_withSeed(part->data, part->size, hash);
    }
    *key = (pp_cache_key){
        .digest = {.words = {hash, request->part_count},
                   .tag = request->tag,
                   .owner_and_size = owner},
        .hash = (uint32_t)hash,
        .parts = request->key,
        .part_count = request->part_count,
    };
    return true;
}
