/* The keys that every cache is asked for. Each thread goes round all of them, again and again. */
#ifndef POOLPROOF_BENCH_CACHE_KEYS_H
#define POOLPROOF_BENCH_CACHE_KEYS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    PP_BENCH_KEYS = 1024
};

typedef struct pp_bench_key {
    uint64_t model, layer;
} pp_bench_key;

/* Returns PP_BENCH_KEYS different keys, in a shuffled order that is the same in every run. Call it
 * before starting threads. */
const pp_bench_key *pp_bench_keys(void);

/* What a cache must give for `key`. */
static inline uint64_t pp_bench_value(const pp_bench_key *key) {
    return key->model + key->layer;
}

#ifdef __cplusplus
}
#endif

#endif
