#include "keys.h"

#include <stdlib.h>

enum {
    LAYERS = 64
};

const pp_bench_key *pp_bench_keys(void) {
    static pp_bench_key keys[PP_BENCH_KEYS];
    unsigned short seed[3] = {1, 2, 3};
    for (size_t index = 0; index < PP_BENCH_KEYS; index++) {
        size_t place = (size_t)nrand48(seed) % (index + 1);
        keys[index] = keys[place];
        keys[place] = (pp_bench_key){.model = index / LAYERS * 1000, .layer = index % LAYERS};
    }
    return keys;
}
