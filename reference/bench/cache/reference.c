/* The reference cache, in shared scope. */
#include "library.h"

#include <stdlib.h>

void *pp_library_create(size_t unpinned, size_t peak, const char *variant) {
    (void)variant;
    const pp_cache_options options = {.budget =
                                          unpinned < peak ? unpinned * PP_BENCH_VALUE_SIZE : 0};
    pp_cache *cache;
    pp_bench_check(pp_cache_create(&options, &cache) == PP_OK, "a cache");
    return cache;
}

static pp_status build(void *key, pp_cache_value *value) {
    *value = (pp_cache_value){pp_bench_build(key), PP_BENCH_VALUE_SIZE, free};
    return PP_OK;
}

const uint64_t *pp_library_get(void *cache, const pp_cache_key_part *key, void **pin) {
    const pp_cache_request request = {
        .key = key, .part_count = PP_BENCH_PARTS, .build = build, .context = (void *)key};
    const void *value;
    pp_cache_pin *held;
    pp_bench_check(pp_cache_get(cache, &request, &value, &held) == PP_OK, "a value");
    *pin = held;
    return value;
}

void pp_library_release(void *cache, void *pin) {
    pp_cache_release(cache, pin);
}

void pp_library_enter(void) {}
void pp_library_leave(void) {}
