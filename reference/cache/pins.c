#include "cache/pins.h"

#include <stdlib.h>

static pp_cache_pin *find_free(pp_pin_set *set) {
    for (pp_pin_block *block = atomic_load(&set->blocks); block; block = block->next)
        for (size_t index = 0; index < PP_PINS_A_BLOCK; index++)
            if (pp_pin_is_free(&block->pins[index]))
                return &block->pins[index];
    return NULL;
}

static pp_cache_pin *add_block(pp_pin_set *set) {
    pp_pin_block *block = aligned_alloc(alignof(pp_pin_block), sizeof *block);
    if (!block)
        return NULL;
    *block = (pp_pin_block){.next = atomic_load(&set->blocks)};
    atomic_store(&set->blocks, block);
    return &block->pins[0];
}

pp_cache_pin *pp_pin_set_spare(pp_pin_set *set) {
    if (set->latest && !pp_pin_is_free(set->latest))
        set->latest = find_free(set);
    if (!set->latest)
        set->latest = add_block(set);
    return set->latest;
}

static bool holds(pp_cache_pin *pin, const pp_cache_entry *entry) {
    return atomic_load(&pin->held) == (uintptr_t)entry;
}

/* Returns whether it has left a new mark on `pin`. */
static bool watch(pp_cache_pin *pin, pp_fence fence, pp_cache_entry *entry) {
    if (!holds(pin, entry) || atomic_load(&pin->watched) == entry)
        return false;
    atomic_store(&pin->watched, entry);
    /* If this fails the release may go unheard, which only keeps the entry until the cache goes. */
    (void)pp_fence_everyone(fence);
    if (holds(pin, entry))
        return true;
    atomic_store(&pin->watched, NULL);
    return false;
}

size_t pp_pin_set_watch(pp_pin_set *set, pp_fence fence, pp_cache_entry *entry) {
    size_t marked = 0;
    for (pp_pin_block *block = atomic_load(&set->blocks); block; block = block->next)
        for (size_t index = 0; index < PP_PINS_A_BLOCK; index++)
            marked += watch(&block->pins[index], fence, entry);
    return marked;
}

void pp_pin_fill_watched(pp_cache_pin *pin, pp_cache_entry *entry) {
    atomic_store(&pin->watched, entry);
    atomic_store(&pin->held, (uintptr_t)entry);
}

pp_cache_entry *pp_pin_unwatch(pp_cache_pin *pin) {
    pp_cache_entry *entry = atomic_load(&pin->watched);
    /* The mark that the caller saw may have been taken back, and this be one on a later use. */
    if (!entry || holds(pin, entry))
        return NULL;
    atomic_store(&pin->watched, NULL);
    return entry;
}

bool pp_pin_set_in_use(pp_pin_set *set) {
    for (pp_pin_block *block = atomic_load(&set->blocks); block; block = block->next)
        for (size_t index = 0; index < PP_PINS_A_BLOCK; index++)
            if (atomic_load(&block->pins[index].held))
                return true;
    return false;
}

void pp_pin_set_free(pp_pin_set *set) {
    pp_pin_block *block = atomic_load(&set->blocks);
    while (block) {
        pp_pin_block *next = block->next;
        free(block);
        block = next;
    }
}
