/* The C library's own allocator, which serves every request whatever other allocator the process
 * has loaded. Thread-safe, and usable before any constructor has run. */
#ifndef POOLPROOF_PROBE_LIBC_HEAP_H
#define POOLPROOF_PROBE_LIBC_HEAP_H

#include <stddef.h>

typedef struct pp_libc_allocator {
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *memory, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    void (*free)(void *memory);
} pp_libc_allocator;

const pp_libc_allocator *pp_libc_heap(void);

size_t pp_libc_usable_size(void *memory);

#endif
