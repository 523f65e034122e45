/* What every entry point of every allocator comes down to. A block from any of them may be given to
 * any other, and to free and malloc_usable_size. Thread-safe. */
#ifndef POOLPROOF_PROBE_ALLOCATION_H
#define POOLPROOF_PROBE_ALLOCATION_H

#include "probe/coverage.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct pp_allocation {
    const char *call;
    uintptr_t caller;
    size_t size;
    size_t alignment; /* 0 for the usual */
    bool zeroed;
} pp_allocation;

/* A request of the function that this stands in, given its size and other fields. */
#define PP_ALLOCATION(...)                                                                         \
    ((pp_allocation){.call = __func__, .caller = PP_CALLER, .size = __VA_ARGS__})

/* As malloc and realloc. */
void *pp_allocation_make(pp_allocation wanted);
void *pp_allocation_resize(void *memory, pp_allocation wanted);

/* As posix_memalign. */
int pp_allocation_store(void **memory, pp_allocation wanted);

/* The block that this thread was last given. */
void *pp_allocation_latest(void);

/* SIZE_MAX, which no allocator grants, if the product overflows. */
static inline size_t pp_allocation_product(size_t count, size_t size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

/* Has blocks for which `owns` holds passed to an allocator that made them itself. */
typedef struct pp_foreign_heap {
    bool (*owns)(const void *memory);
    size_t (*usable_size)(const void *memory);
    void (*free)(void *memory);
} pp_foreign_heap;

void pp_allocation_admit(const pp_foreign_heap *heap);

/* Defines `name` as another name for `function`, which is in the same file. */
#if defined(__clang__)
#define PP_ALIAS(name, function) extern __typeof__(function)(name) __attribute__((alias(#function)))
#else
#define PP_ALIAS(name, function)                                                                   \
    extern __typeof__(function)(name) __attribute__((alias(#function), copy(function)))
#endif

#endif
