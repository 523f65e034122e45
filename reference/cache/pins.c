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

pp_cache_pin *pp_pin_set_search(pp_pin_set *set) {
    set->latest = find_free(set);
    if (!set->latest)
        set->latest = add_block(set);
    return set->latest;
}

size_t pp_pin_set_watch(pp_pin_set *set, const pp_cache_entry *entry) {
    size_t marked = 0;
    for (pp_pin_block *block = atomic_load(&set->blocks); block; block = block->next) {
        for (size_t index = 0; index < PP_PINS_A_BLOCK; index++) {
            _Atomic uintptr_t *word = &block->pins[index].word;
            uintptr_t unmarked = (uintptr_t)entry;
            if (atomic_load(word) == unmarked &&
                atomic_compare_exchange_strong(word, &unmarked, unmarked | PP_PIN_WATCHED))
                marked++;
        }
    }
    return marked;
}

bool pp_pin_set_in_use(pp_pin_set *set) {
    for (pp_pin_block *block = atomic_load(&set->blocks); block; block = block->next)
        for (size_t index = 0; index < PP_PINS_A_BLOCK; index++)
            if (!pp_pin_is_free(&block->pins[index]))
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
