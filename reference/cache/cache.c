/* The public calls, and the path of a hit, which takes no lock: index.h guesses at an entry, pins.h
 * argues why it can then be read, and entry.h why the value of one that is ready is complete. The
 * key is fixed before the entry enters the index, so it can be compared first. All else is left to
 * store.h. */
#include "cache/store.h"

#include <stdlib.h>

struct pp_cache {
    pp_cache_scope scope;
    pp_cache_store store;
};

pp_status pp_cache_create(const pp_cache_options *options, pp_cache **cache) {
    static const pp_cache_options defaults;
    if (!options)
        options = &defaults;
    if (!cache || (options->scope != PP_CACHE_SHARED && options->scope != PP_CACHE_THREAD))
        return PP_INVALID;

    pp_cache *made = malloc(sizeof *made);
    if (!made)
        return PP_NO_MEMORY;
    made->scope = options->scope;
    pp_status status = pp_cache_store_open(&made->store, options);
    if (status == PP_OK)
        *cache = made;
    else
        free(made);
    return status;
}

pp_status pp_cache_destroy(pp_cache *cache) {
    if (!cache)
        return PP_OK;
    if (pp_cache_readers_hold_pins(&cache->store.readers))
        return PP_BUSY;
    pp_cache_store_close(&cache->store);
    free(cache);
    return PP_OK;
}

void pp_cache_invalidate(pp_cache *cache, uint64_t tag) {
    pp_cache_store_remove_tag(&cache->store, tag);
}

void pp_cache_clear(pp_cache *cache) {
    pp_cache_store_remove_all(&cache->store);
}

void pp_cache_release(pp_cache *cache, pp_cache_pin *pin) {
    if (pin && pp_pin_empty(pin, cache->store.fence))
        pp_cache_store_unwatch(&cache->store, pin);
}

/* Returns the ready entry for `key`, or null if that takes the lock to find out. Either way the
 * caller must release `pin`. Inlined, so that a short key stays in registers. */
__attribute__((always_inline)) static inline pp_cache_entry *
try_hit(pp_cache *cache, pp_fence fence, const pp_cache_key *key, pp_cache_pin *pin) {
    pp_cache_entry *guess;
    pp_cache_bucket *bucket = pp_cache_index_guess(&cache->store.index, key->hash, &guess);
    if (!bucket)
        return NULL;

    pp_pin_fill(pin, fence, guess);
    pp_cache_entry *entry = atomic_load(&bucket->entry);
    if (PP_RARELY(entry != guess) || !pp_cache_entry_matches(entry, key))
        return NULL;
    return pp_cache_entry_use(entry) ? entry : NULL;
}

static pp_status build(pp_cache *cache, const pp_cache_request *request, pp_cache_entry *entry) {
    pp_cache_value value = {0};
    pp_status status = request->build(request->context, &value);
    pp_cache_store_finish(&cache->store, entry, status == PP_OK ? &value : NULL);
    return status;
}

/* Pins the entry for `key`, having built it or waited for it. Returns PP_OK but leaves the outputs
 * untouched if the build that it waited for failed. */
static pp_status build_or_wait(pp_cache *cache, pp_cache_reader *reader,
                               const pp_cache_request *request, const pp_cache_key *key,
                               pp_cache_entry **ready, pp_cache_pin **held) {
    /* The key may be megabytes long, so copy it before taking the lock. */
    pp_cache_pin *pin = pp_pin_set_spare(&reader->pins);
    pp_cache_entry *fresh = pin ? pp_cache_entry_create(key, reader->serial) : NULL;
    if (!fresh)
        return PP_NO_MEMORY;

    pp_cache_entry *entry = NULL;
    pp_status status = pp_cache_store_pin(&cache->store, key, fresh, pin, &entry);
    if (entry == fresh)
        status = build(cache, request, entry);
    else
        pp_cache_entry_destroy(fresh);

    if (entry && atomic_load(&entry->state) == PP_ENTRY_READY) {
        *ready = entry;
        *held = pin;
    } else {
        pp_cache_release(cache, pin);
    }
    return status;
}

/* Serves any request. `tried` is null, or the pin of an attempt that did not hit. Kept out of line,
 * so that the commonest hit saves no registers for it. */
__attribute__((noinline)) static pp_status get_any(pp_cache *cache, const pp_cache_request *request,
                                                   const void **value, pp_cache_pin **pin,
                                                   pp_cache_pin *tried) {
    pp_cache_release(cache, tried);
    pp_cache_reader *reader = pp_cache_readers_current(&cache->store.readers);
    pp_cache_pin *held = reader ? pp_pin_set_spare(&reader->pins) : NULL;
    if (!held)
        return PP_NO_MEMORY;
    uint64_t owner = cache->scope == PP_CACHE_THREAD ? pp_key_owner(reader->serial) : 0;
    /* Only with this fence, so that a hit by the shortcut need not ask which it is. */
    if (cache->store.fence.by_kernel)
        pp_reader_last = (pp_reader_shortcut){cache->store.readers.id, held, owner};
    pp_cache_key key;
    if (!pp_key_make(request, owner, &key))
        return PP_INVALID;

    pp_cache_entry *entry = try_hit(cache, cache->store.fence, &key, held);
    if (!entry)
        pp_cache_release(cache, held);
    while (!entry) {
        pp_status status = build_or_wait(cache, reader, request, &key, &entry, &held);
        if (status != PP_OK)
            return status;
    }
    *value = entry->value.data;
    *pin = held;
    return PP_OK;
}

pp_status pp_cache_get(pp_cache *cache, const pp_cache_request *request, const void **value,
                       pp_cache_pin **pin) {
    const pp_reader_shortcut last = pp_reader_last;
    if (PP_RARELY(!cache || !request || !request->build || !value || !pin))
        return PP_INVALID;
    pp_cache_pin *held = last.pin;
    if (PP_RARELY(last.id != cache->store.readers.id || !pp_pin_is_free(held) ||
                  !pp_key_is_short(request)))
        return get_any(cache, request, value, pin, NULL);

    const pp_cache_key key = pp_key_make_short(request, last.owner);
    pp_cache_entry *entry = try_hit(cache, (pp_fence){.by_kernel = true}, &key, held);
    if (PP_RARELY(!entry))
        return get_any(cache, request, value, pin, held);
    *value = entry->value.data;
    *pin = held;
    return PP_OK;
}
