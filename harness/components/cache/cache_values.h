/* The values that a cache under test is given: each is made here, and watched until it is released.
 * Their memory is never reused, so a late use or a second release is always recognised.
 *
 * Thread-safe, with relaxed atomics only, so that nothing but the backend orders its threads. */
#ifndef POOLPROOF_COMPONENTS_CACHE_CACHE_VALUES_H
#define POOLPROOF_COMPONENTS_CACHE_CACHE_VALUES_H

#include "components/cache/cache_model.h"

#include <stdatomic.h>

/* The most channels that a request may have, and so the length of the harness's own zeros. */
enum {
    PP_CACHE_MOST_CHANNELS = 1 << 16
};

/* What one cache has been given. All zeros is the start. */
typedef struct pp_value_account {
    _Atomic uint64_t begun, built, live, live_bytes, pinned, pinned_bytes;
    /* The channels of all tables asked for: 0 before the first, UINT32_MAX if they differ. */
    _Atomic uint32_t table_channels;
    atomic_bool destroying;
    bool thread_scope;
} pp_value_account;

/* One call of `get`. */
typedef struct pp_value_order {
    pp_value_account *account;
    const pp_backend_cache_request *request;
    const unsigned char *key;
    size_t key_size;
    uint64_t thread;
} pp_value_order;

typedef struct pp_value pp_value;

/* Memory on the harness's account, or the end of the case. */
void *pp_value_allocate(size_t size);

/* Describes a call that this thread is about to make. The caller frees `key`. */
pp_value_order pp_value_order_open(pp_value_account *account,
                                   const pp_backend_cache_request *request);

/* Counts a build that is starting, and returns its place among its cache's, from 1. */
uint64_t pp_value_begin(const pp_value_order *order);

/* Makes that build's value, whose contents are yet to be written. */
void pp_value_make(const pp_value_order *order, uint64_t begun, pp_backend_cache_value *value);

/* Checks that `data` is a live value, built for an equal request and holding what an uncached build
 * would, or ends the case. The value must then stay as it is until pp_value_unpin. */
pp_value *pp_value_pin(const pp_value_order *order, const void *data);
void pp_value_unpin(pp_value *value);

/* Checks that a pinned value is still as it was built, and returns its contents. */
const void *pp_value_contents(const pp_value *value);

/* Whether the value was built for a request equal to this one. */
bool pp_value_answers(const pp_value *value, const pp_backend_cache_request *request);

/* The value's place among its cache's builds, from 1. */
uint64_t pp_value_number(const pp_value *value);

/* What pp_value_begin returned for it. */
uint64_t pp_value_begun(const pp_value *value);

#endif
