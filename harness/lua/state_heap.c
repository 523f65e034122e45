#include "lua/state_heap.h"

#include "probe/schedule.h"

#include <stdalign.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    CHUNK_BYTES = 16 << 10
};

typedef struct pp_heap_link {
    alignas(PP_HEAP_GRAIN) struct pp_heap_link *next;
} heap_link;

/* A sanitizer must see every block. */
static bool is_small(size_t size) {
#ifdef PP_SANITIZED
    return size == 0;
#else
    return size <= (size_t)PP_HEAP_SIZES * PP_HEAP_GRAIN;
#endif
}

static size_t grains_of(size_t size) {
    return howmany(size, PP_HEAP_GRAIN);
}

static void push(heap_link **list, heap_link *link) {
    link->next = *list;
    *list = link;
}

static void *take(pp_state_heap *heap, size_t size) {
    if (!is_small(size))
        return malloc(size);
    size_t grains = grains_of(size), bytes = grains * PP_HEAP_GRAIN;
    heap_link *hole = heap->holes[grains];
    if (hole) {
        heap->holes[grains] = hole->next;
        /* Instrumented code may have used it, for another thread. */
        pp_schedule_note_fresh(hole, bytes);
        return hole;
    }
    if (heap->unused_bytes < bytes) {
        heap_link *chunk = malloc(CHUNK_BYTES);
        if (!chunk)
            return NULL;
        push(&heap->chunks, chunk);
        heap->unused = (char *)(chunk + 1);
        heap->unused_bytes = CHUNK_BYTES - sizeof *chunk;
    }
    heap->unused += bytes;
    heap->unused_bytes -= bytes;
    return heap->unused - bytes;
}

static void give_back(pp_state_heap *heap, void *block, size_t size) {
    if (is_small(size))
        push(&heap->holes[grains_of(size)], block);
    else
        free(block);
}

void *pp_state_heap_resize(pp_state_heap *heap, void *block, size_t old_size, size_t size) {
    if (!is_small(old_size) && !is_small(size))
        return realloc(block, size);
    void *moved = size ? take(heap, size) : NULL;
    if (moved && block)
        memcpy(moved, block, MIN(old_size, size));
    if (block && (moved || !size))
        give_back(heap, block, old_size);
    return moved;
}

void pp_state_heap_forget_holes(pp_state_heap *heap) {
    memset(heap->holes, 0, sizeof heap->holes);
}

void pp_state_heap_end(pp_state_heap *heap) {
    for (heap_link *chunk = heap->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
}
