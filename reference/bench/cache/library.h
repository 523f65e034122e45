/* What workloads.c needs of a cache. Each contender defines these. */
#ifndef POOLPROOF_BENCH_CACHE_LIBRARY_H
#define POOLPROOF_BENCH_CACHE_LIBRARY_H

#include "contender.h"

#include <poolproof/cache.h>

enum {
    PP_BENCH_PARTS = 3,
    PP_BENCH_VALUE_SIZE = 1 << 20, /* what a value is said to cost, so that keys hardly count */
};

/* Makes a cache with room for `unpinned` values, and `peak` in all. `variant` is the contender's.
 */
void *pp_library_create(size_t unpinned, size_t peak, const char *variant);

/* Pins the value for `key`, which has PP_BENCH_PARTS parts. A miss calls pp_bench_build. */
const uint64_t *pp_library_get(void *cache, const pp_cache_key_part *key, void **pin);
void pp_library_release(void *cache, void *pin);

/* A thread's calls come between these. */
void pp_library_enter(void);
void pp_library_leave(void);

/* Makes the value for `key`, which the cache gives to `free` when it has done with it. */
uint64_t *pp_bench_build(const pp_cache_key_part *key);

#endif
