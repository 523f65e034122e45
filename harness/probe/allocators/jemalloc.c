/* jemalloc's own entry points. A block's size is exactly what was asked for, so that the guard
 * follows it. */
#include "probe/allocation.h"

#include <malloc.h>

enum {
    ALIGNMENT_BITS = 0x3f, /* of the flags: its logarithm */
    ZERO = 0x40
};

static pp_allocation with_flags(pp_allocation wanted, int flags) {
    wanted.alignment = flags & ALIGNMENT_BITS ? (size_t)1 << (flags & ALIGNMENT_BITS) : 0;
    wanted.zeroed = flags & ZERO;
    return wanted;
}

void *mallocx(size_t size, int flags) {
    return pp_allocation_make(with_flags(PP_ALLOCATION(size), flags));
}

void *rallocx(void *memory, size_t size, int flags) {
    return pp_allocation_resize(memory, with_flags(PP_ALLOCATION(size), flags));
}

/* The rest have further arguments, which change nothing here. */

size_t nallocx(size_t size) {
    return size;
}

size_t sallocx(void *memory) {
    return malloc_usable_size(memory);
}

void dallocx(void *memory) {
    free(memory);
}

PP_ALIAS(xallocx, sallocx); /* no block grows where it lies */
PP_ALIAS(sdallocx, dallocx);
PP_ALIAS(tc_nallocx, nallocx);
PP_ALIAS(mi_good_size, nallocx);
PP_ALIAS(mi_malloc_good_size, nallocx);
PP_ALIAS(malloc_good_size, nallocx);
