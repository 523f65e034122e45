/* A cache of numbers, each keyed by itself, that counts its builds and releases. */
#ifndef POOLPROOF_TESTS_CACHE_FIXTURE_H
#define POOLPROOF_TESTS_CACHE_FIXTURE_H

#include "unit.h"

#include <poolproof/cache.h>
#include <stdatomic.h>
#include <stdbool.h>

enum {
    VALUE_SIZE = 10000,
    /* Room for one value, with whatever the cache adds to it. */
    ENTRY_SIZE = VALUE_SIZE + 200,
};

extern atomic_int builds, live_values;

typedef struct order {
    uint64_t number, tag;
    size_t size; /* 0 for VALUE_SIZE */
    /* Runs first in the build, whose status it gives. May be null. */
    pp_status (*hook)(void *context);
    void *context;
} order;

/* Makes a cache and zeroes the counts. */
pp_cache *open_cache(pp_cache_scope scope, size_t budget);

/* Destroys it, and checks that no value is left. */
void close_cache(pp_cache *cache);

/* The build of a request whose context is an order. */
pp_status build_number(void *context, pp_cache_value *value);

/* These two are thread-safe. Both give PP_FAILED for a wrong value; `use` releases the pin. */
pp_status hold(pp_cache *cache, order wanted, pp_cache_pin **pin);
pp_status use(pp_cache *cache, order wanted);

/* Whether using `number` takes no build. */
bool hits(pp_cache *cache, uint64_t number);

#endif
