/* The memory of one Lua state. Its small blocks lie side by side, so that a trial copies few pages,
 * and need no lock, so that they cost a fraction of what the C library's do. */
#ifndef POOLPROOF_LUA_STATE_HEAP_H
#define POOLPROOF_LUA_STATE_HEAP_H

#include <stddef.h>

enum {
    PP_HEAP_GRAIN = 16,
    PP_HEAP_SIZES = 32 /* in grains; larger blocks are the C library's */
};

/* Starts as zeros. */
typedef struct pp_state_heap {
    char *unused;
    size_t unused_bytes;
    struct pp_heap_link *chunks, *holes[PP_HEAP_SIZES + 1];
} pp_state_heap;

/* As realloc, but it must be told the old size, which is 0 for no block. A size of 0 frees. */
void *pp_state_heap_resize(pp_state_heap *heap, void *block, size_t old_size, size_t size);

/* Leaves the small blocks that have been freed so far unused. */
void pp_state_heap_forget_holes(pp_state_heap *heap);

/* Every block must have been freed. */
void pp_state_heap_end(pp_state_heap *heap);

#endif
