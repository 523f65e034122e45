/* oneTBB's concurrent_lru_cache, whose handle is a pin, with room for every key. */
#define TBB_PREVIEW_CONCURRENT_LRU_CACHE 1

#include "contender.h"
#include "keys.h"

#include <oneapi/tbb/concurrent_lru_cache.h>
#include <tuple>

static bool operator<(const pp_bench_key &left, const pp_bench_key &right) {
    return std::tie(left.model, left.layer) < std::tie(right.model, right.layer);
}

namespace {

using lru_cache = tbb::concurrent_lru_cache<pp_bench_key, uint64_t>;

const pp_bench_key *keys;

uint64_t build(pp_bench_key key) {
    return pp_bench_value(&key);
}

void look_up_all(void *context, unsigned /* thread */, size_t repeats) {
    lru_cache &cache = *static_cast<lru_cache *>(context);
    while (repeats-- > 0)
        for (const pp_bench_key *key = keys; key < keys + PP_BENCH_KEYS; key++)
            pp_bench_check(cache[*key].value() == pp_bench_value(key), "the key's value");
}

pp_sample cache_hit(const pp_setting *setting) {
    keys = pp_bench_keys();
    lru_cache cache(build, PP_BENCH_KEYS);
    look_up_all(&cache, 0, 1);
    return {pp_bench_time_threads(setting->threads, look_up_all, &cache) / PP_BENCH_KEYS, 0};
}

} // namespace

const pp_workload pp_workloads[] = {{"cache_hit", cache_hit}, {}};
