#include "fixture.h"

#include <stdlib.h>

atomic_int builds, live_values;

pp_cache *open_cache(pp_cache_scope scope, size_t budget) {
    pp_cache *cache = NULL;
    builds = live_values = 0;
    CU_ASSERT_EQUAL_FATAL(pp_cache_create(&(pp_cache_options){scope, budget}, &cache), PP_OK);
    return cache;
}

void close_cache(pp_cache *cache) {
    CU_ASSERT_EQUAL(pp_cache_destroy(cache), PP_OK);
    CU_ASSERT_EQUAL(live_values, 0);
}

/* The counts are relaxed, so that they hide no race from ThreadSanitizer. */
static void release_number(void *data) {
    free(data);
    atomic_fetch_sub_explicit(&live_values, 1, memory_order_relaxed);
}

pp_status build_number(void *context, pp_cache_value *value) {
    const order *wanted = context;
    atomic_fetch_add_explicit(&builds, 1, memory_order_relaxed);
    pp_status status = wanted->hook ? wanted->hook(wanted->context) : PP_OK;
    if (status != PP_OK)
        return status;
    uint64_t *data = malloc(sizeof *data);
    if (!data)
        return PP_NO_MEMORY;
    *data = wanted->number;
    atomic_fetch_add_explicit(&live_values, 1, memory_order_relaxed);
    *value = (pp_cache_value){data, wanted->size ? wanted->size : VALUE_SIZE, release_number};
    return PP_OK;
}

pp_status hold(pp_cache *cache, order wanted, pp_cache_pin **pin) {
    const pp_cache_key_part key = {&wanted.number, sizeof wanted.number};
    const pp_cache_request request = {&key, 1, wanted.tag, build_number, &wanted};
    const void *value = NULL;
    pp_status status = pp_cache_get(cache, &request, &value, pin);
    return status == PP_OK && *(const uint64_t *)value != wanted.number ? PP_FAILED : status;
}

pp_status use(pp_cache *cache, order wanted) {
    pp_cache_pin *pin = NULL;
    pp_status status = hold(cache, wanted, &pin);
    pp_cache_release(cache, pin);
    return status;
}

bool hits(pp_cache *cache, uint64_t number) {
    int before = builds;
    CU_ASSERT_EQUAL(use(cache, (order){.number = number}), PP_OK);
    return builds == before;
}
