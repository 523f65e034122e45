/* A driver that only gives out handles, for each function in making.inc. */
#include <stdint.h>

#define MAKES(maker, index, ender)                                                                 \
    int maker(uintptr_t *a, uintptr_t *b, uintptr_t *c, uintptr_t *d);                             \
    int maker(uintptr_t *a, uintptr_t *b, uintptr_t *c, uintptr_t *d) {                            \
        *(uintptr_t *[]){a, b, c, d}[index] = __LINE__;                                            \
        return 0;                                                                                  \
    }
#include "making.inc"

static int succeed(void) {
    return 0;
}

#define SUCCEEDS(name) int name(void) __attribute__((alias("succeed")));
SUCCEEDS(cuMemFree_v2)
SUCCEEDS(cuMemFreeAsync)
SUCCEEDS(cuMemFreeAsync_ptsz)
SUCCEEDS(cuMemPoolDestroy)
SUCCEEDS(cuMemRelease)
SUCCEEDS(cuMemAddressFree)
SUCCEEDS(cuArrayDestroy)
SUCCEEDS(cuMipmappedArrayDestroy)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuLibraryUnload)
SUCCEEDS(cuLinkDestroy)
SUCCEEDS(cuGraphDestroy)
SUCCEEDS(cuGraphExecDestroy)
SUCCEEDS(cuCtxGetCurrent)
SUCCEEDS(cuCtxGetDevice)
