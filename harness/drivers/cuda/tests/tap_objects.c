/* What the tap counts, in front of making_driver.c. */
#include "drivers/cuda/cuda_api.h"
#include "trial.h"

void set_up(void) {
    EXPECT(!pp_cuda_load());
}

static void make_and_end(const char *maker, int index, const char *ender) {
    int (*make)(uintptr_t *, uintptr_t *, uintptr_t *, uintptr_t *) = pp_cuda_symbol(maker);
    int (*end)(uintptr_t) = pp_cuda_symbol(ender);
    uintptr_t results[4] = {0};
    OK(make(&results[0], &results[1], &results[2], &results[3]));
    EXPECT(live(PP_RESOURCE_DEVICE_OBJECT) == 1);
    OK(end(results[index]));
    EXPECT(live(PP_RESOURCE_DEVICE_OBJECT) == 0);
}

#define MAKES(maker, index, ender)                                                                 \
    LEGAL(maker##_is_counted) {                                                                    \
        make_and_end(#maker, index, #ender);                                                       \
    }
#include "making.inc"
