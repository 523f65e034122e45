/* For the stand-alone programs in each faults/ folder: a malloc that runs out when told to. */
#ifndef POOLPROOF_FAILING_MALLOC_H
#define POOLPROOF_FAILING_MALLOC_H

#include <malloc.h>
#include <stdlib.h>

/* How many more calls succeed, or -1 for all. */
static long allocations_left = -1;
/* What that becomes after a failure: 0 to go on failing, or -1 to fail only once. */
static long allocations_afterwards;

#ifdef __cplusplus
extern "C" {
#endif

void *__libc_malloc(size_t size);

static int allocation_fails(void) {
    if (allocations_left == 0) {
        allocations_left = allocations_afterwards;
        return 1;
    }
    if (allocations_left > 0)
        allocations_left--;
    return 0;
}

void *malloc(size_t size) {
    return allocation_fails() ? NULL : __libc_malloc(size);
}

#ifdef __cplusplus
}
#endif

#endif
