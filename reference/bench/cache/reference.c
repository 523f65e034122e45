/* The reference cache, with its default options: a get, a read of the value, and a release. */
#include "contender.h"
#include "keys.h"

#include <poolproof/cache.h>
#include <stdatomic.h>
#include <stdlib.h>

static const pp_bench_key *keys;
static atomic_size_t builds;

static pp_status build(void *key, pp_cache_value *value) {
    uint64_t *number = malloc(sizeof *number);
    if (!number)
        return PP_NO_MEMORY;
    *number = pp_bench_value(key);
    *value = (pp_cache_value){.data = number, .size = sizeof *number, .release = free};
    builds++;
    return PP_OK;
}

static void look_up_all(void *cache, unsigned thread, size_t repeats) {
    (void)thread;
    while (repeats-- > 0) {
        for (const pp_bench_key *key = keys, *end = key + PP_BENCH_KEYS; key < end; key++) {
            const pp_cache_key_part part = {key, sizeof *key};
            const pp_cache_request request = {
                .key = &part, .part_count = 1, .build = build, .context = (void *)key};
            const void *value;
            pp_cache_pin *pin;
            pp_bench_check(pp_cache_get(cache, &request, &value, &pin) == PP_OK &&
                               *(const uint64_t *)value == pp_bench_value(key),
                           "the key's value");
            pp_cache_release(cache, pin);
        }
    }
}

static pp_sample cache_hit(const pp_setting *setting) {
    keys = pp_bench_keys();
    pp_cache *cache;
    pp_bench_check(pp_cache_create(NULL, &cache) == PP_OK, "a cache");
    look_up_all(cache, 0, 1);
    double time = pp_bench_time_threads(setting->threads, look_up_all, cache);
    pp_bench_check(builds == PP_BENCH_KEYS, "one build for each key");
    pp_bench_check(pp_cache_destroy(cache) == PP_OK, "no pin to be left");
    return (pp_sample){.value = time / PP_BENCH_KEYS};
}

const pp_workload pp_workloads[] = {{"cache_hit", cache_hit}, {0}};
