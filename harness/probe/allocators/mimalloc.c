/* mimalloc's own entry points, where they are more than another name for the C library's.
 *
 * The heaps of its mi_heap_ functions stay mimalloc's, since one can be destroyed with its blocks.
 * Such a block may still come to any of these. */
#include "probe/allocation.h"
#include "probe/allocators/callers_symbol.h"
#include "probe/allocators/operator_new.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY(...) PP_ALLOCATION(pp_allocation_product(count, size), __VA_ARGS__)

/* Unlike the C library's, its realloc gives a block for a size of 0. */
static void *resize(void *memory, pp_allocation wanted) {
    wanted.size += !wanted.size;
    return pp_allocation_resize(memory, wanted);
}

void *mi_zalloc(size_t size) {
    return pp_allocation_make(PP_ALLOCATION(size, .zeroed = true));
}

void *mi_mallocn(size_t count, size_t size) {
    return pp_allocation_make(ARRAY());
}

void *mi_malloc_aligned(size_t size, size_t alignment) {
    return pp_allocation_make(PP_ALLOCATION(size, .alignment = alignment));
}

void *mi_zalloc_aligned(size_t size, size_t alignment) {
    return pp_allocation_make(PP_ALLOCATION(size, .alignment = alignment, .zeroed = true));
}

void *mi_calloc_aligned(size_t count, size_t size, size_t alignment) {
    return pp_allocation_make(ARRAY(.alignment = alignment, .zeroed = true));
}

void *mi_realloc(void *memory, size_t size) {
    return resize(memory, PP_ALLOCATION(size));
}

void *mi_reallocn(void *memory, size_t count, size_t size) {
    return resize(memory, ARRAY());
}

void *mi_rezalloc(void *memory, size_t size) {
    return resize(memory, PP_ALLOCATION(size, .zeroed = true));
}

void *mi_recalloc(void *memory, size_t count, size_t size) {
    return resize(memory, ARRAY(.zeroed = true));
}

void *mi_realloc_aligned(void *memory, size_t size, size_t alignment) {
    return resize(memory, PP_ALLOCATION(size, .alignment = alignment));
}

void *mi_rezalloc_aligned(void *memory, size_t size, size_t alignment) {
    return resize(memory, PP_ALLOCATION(size, .alignment = alignment, .zeroed = true));
}

void *mi_recalloc_aligned(void *memory, size_t count, size_t size, size_t alignment) {
    return resize(memory, ARRAY(.alignment = alignment, .zeroed = true));
}

void *mi_reallocf(void *memory, size_t size) {
    void *moved = resize(memory, PP_ALLOCATION(size));
    if (!moved)
        free(memory);
    return moved;
}

int mi_reallocarr(void **memory, size_t count, size_t size) {
    void *moved = resize(*memory, ARRAY());
    if (!moved)
        return ENOMEM;
    *memory = moved;
    return 0;
}

void *mi_new_n(size_t count, size_t size) {
    return pp_operator_new_resize(NULL, ARRAY());
}

void *mi_new_realloc(void *memory, size_t size) {
    return pp_operator_new_resize(memory, PP_ALLOCATION(size));
}

void *mi_new_reallocn(void *memory, size_t count, size_t size) {
    return pp_operator_new_resize(memory, ARRAY());
}

char *mi_strndup(const char *text, size_t most) {
    return text ? strndup(text, most) : NULL;
}

char *mi_strdup(const char *text) {
    return text ? strdup(text) : NULL;
}

char *mi_realpath(const char *path, char *resolved) {
    return realpath(path, resolved);
}

size_t mi_usable_size(void *memory) {
    return malloc_usable_size(memory);
}

void *mi_expand(void *memory, size_t size) {
    return size <= malloc_usable_size(memory) ? memory : NULL;
}

void mi_free(void *memory) {
    free(memory);
}

/* oneTBB's are alike. As aliases they would go by mimalloc's names in a report. */
void *scalable_aligned_malloc(size_t size, size_t alignment) {
    return pp_allocation_make(PP_ALLOCATION(size, .alignment = alignment));
}

void *scalable_aligned_realloc(void *memory, size_t size, size_t alignment) {
    return resize(memory, PP_ALLOCATION(size, .alignment = alignment));
}

PP_ALIAS(mi_zalloc_small, mi_zalloc);
PP_ALIAS(_aligned_malloc, mi_malloc_aligned);
PP_ALIAS(mi_reallocarray, mi_reallocn);
PP_ALIAS(mi_aligned_recalloc, mi_recalloc_aligned);
PP_ALIAS(reallocf, mi_reallocf);
PP_ALIAS(reallocarr, mi_reallocarr);
PP_ALIAS(mi_malloc_size, mi_usable_size);
PP_ALIAS(mi_malloc_usable_size, mi_usable_size);
PP_ALIAS(mi__expand, mi_expand);
PP_ALIAS(mi_cfree, mi_free);
PP_ALIAS(mi_free_size, mi_free);
PP_ALIAS(mi_free_aligned, mi_free);
PP_ALIAS(mi_free_size_aligned, mi_free);

static void admit_its_blocks(void) {
    static pp_foreign_heap heap;
    heap.owns = (__typeof__(heap.owns))pp_callers_symbol("mi_is_in_heap_region");
    heap.usable_size = (__typeof__(heap.usable_size))pp_callers_symbol("mi_usable_size");
    heap.free = (__typeof__(heap.free))pp_callers_symbol("mi_free");
    if (heap.owns && heap.usable_size && heap.free)
        pp_allocation_admit(&heap);
}

/* Each block that mimalloc makes itself begins with one of these calls. */
#define PASSED_ON(name)                                                                            \
    void *name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e) {                  \
        static _Atomic(__typeof__(name) *) original;                                               \
        if (!original) {                                                                           \
            admit_its_blocks();                                                                    \
            original = (__typeof__(name) *)pp_callers_symbol(#name);                               \
        }                                                                                          \
        return original(a, b, c, d, e);                                                            \
    }

PASSED_ON(mi_heap_new)
PASSED_ON(mi_heap_new_in_arena)
PASSED_ON(mi_heap_get_default)
PASSED_ON(mi_heap_get_backing)
PASSED_ON(mi_malloc_aligned_at)
PASSED_ON(mi_zalloc_aligned_at)
PASSED_ON(mi_calloc_aligned_at)
