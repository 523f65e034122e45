/* Keeps what different threads write on different cache lines. */
#ifndef POOLPROOF_THREAD_POOL_CACHE_LINE_H
#define POOLPROOF_THREAD_POOL_CACHE_LINE_H

#include <stdlib.h>
#include <string.h>

#define PP_CACHE_LINE 64
#define PP_OWN_CACHE_LINE _Alignas(PP_CACHE_LINE)

/* calloc, for a type that uses PP_OWN_CACHE_LINE. The product must not overflow. */
static inline void *pp_allocate_lines(size_t count, size_t size) {
    void *memory = aligned_alloc(PP_CACHE_LINE, count * size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

#endif
