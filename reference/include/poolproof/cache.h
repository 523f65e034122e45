/* A cache of values that are costly to build and never change, such as packed weights.
 *
 * Whole keys are compared, so a hash collision costs time but never gives a wrong value. A hit
 * takes no lock and writes only to memory of the calling thread. Racing misses on one key build
 * once.
 *
 * The child of a process that forks while other threads use any cache must not use one. */
#ifndef POOLPROOF_CACHE_H
#define POOLPROOF_CACHE_H

#include <poolproof/status.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pp_cache pp_cache;

/* Keeps one value alive until it is given to pp_cache_release. */
typedef struct pp_cache_pin pp_cache_pin;

typedef enum pp_cache_scope {
    PP_CACHE_SHARED = 0, /* all threads see the same entries */
    PP_CACHE_THREAD = 1, /* each thread has entries of its own, dropped when it exits */
} pp_cache_scope;

/* All zeros is a shared cache with no limit. */
typedef struct pp_cache_options {
    pp_cache_scope scope;
    /* The most bytes that unpinned entries take, over all threads; 0 for no limit. An entry is
     * charged for its value, its copy of the key and about 100 bytes of its own. */
    size_t budget;
} pp_cache_options;

/* A run of bytes in a key. Every byte counts, so do not pass a struct that has padding. */
typedef struct pp_cache_key_part {
    const void *data; /* may be null if `size` is 0 */
    size_t size;
} pp_cache_key_part;

typedef struct pp_cache_value {
    void *data;
    size_t size; /* what it costs, in bytes */
    /* Called once with `data`, on any thread, with no lock held. May be null. */
    void (*release)(void *data);
} pp_cache_value;

/* Two requests are equal when their tags are, and their keys are, part for part. */
typedef struct pp_cache_request {
    const pp_cache_key_part *key;
    size_t part_count;
    uint64_t tag; /* what the value depends on, such as a device; see pp_cache_invalidate */
    /* Fills `*value` on a miss, on the calling thread, with no lock held. It may get other keys, as
     * long as no two builds need each other. If it fails, the cache ignores `*value`. */
    pp_status (*build)(void *context, pp_cache_value *value);
    void *context;
} pp_cache_request;

/* Makes a cache that the caller owns. `options` may be null. On failure `*cache` is untouched. */
pp_status pp_cache_create(const pp_cache_options *options, pp_cache **cache);

/* Releases every value, those of other threads too, and frees the cache. Null is ignored. No other
 * call on the cache may be in progress, but threads that used it may live on or be exiting. Returns
 * PP_BUSY, and does nothing, while a pin is held. */
pp_status pp_cache_destroy(pp_cache *cache);

/* Sets `*value` to the data for `request`, building it on a miss, and `*pin` to a pin that the
 * caller owns. The key is copied. Thread-safe.
 *
 * If another thread is building an equal request, this waits for that value, and builds its own if
 * that build fails. Returns the status of its own failed build, or PP_BUSY if a build asks for its
 * own key. On failure the outputs are untouched, no entry is left and the call may be retried. */
pp_status pp_cache_get(pp_cache *cache, const pp_cache_request *request, const void **value,
                       pp_cache_pin **pin);

/* Gives up `pin`, after which its value may go at any moment. Any thread may do so, even after the
 * one that got the pin has exited. Null is ignored. */
void pp_cache_release(pp_cache *cache, pp_cache_pin *pin);

/* Drops the entries that have `tag`, of all threads, and those still being built: no later request
 * is served by one. A pinned value lasts until its last pin is released. Thread-safe. */
void pp_cache_invalidate(pp_cache *cache, uint64_t tag);

/* Does the same for every entry. Thread-safe. */
void pp_cache_clear(pp_cache *cache);

#ifdef __cplusplus
}
#endif

#endif
