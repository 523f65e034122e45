#include "probe/jitter.h"

#include "probe/kernel.h"
#include "probe/mix.h"
#include "probe/owner.h"

#include <stdatomic.h>

uint64_t pp_jitter_seed;
static _Atomic uint64_t calls;

void pp_jitter_start(uint64_t seed) {
    pp_jitter_seed = seed;
}

/* Delays thin out as the run goes on, so that a long one takes only a few dozen more of them. Each
 * is long enough for another thread to wake and do a task. */
void pp_jitter_delay(void) {
    const uint64_t shortest = PP_MILLISECOND / 50;
    if (pp_owner_get() == PP_OWNER_HARNESS)
        return;
    uint64_t call = atomic_fetch_add_explicit(&calls, 1, memory_order_relaxed);
    uint64_t drawn = pp_mix(pp_jitter_seed, call);
    if ((drawn >> 8) % (3 + call / 8) == 0)
        pp_kernel_sleep(shortest << drawn % 5);
}
