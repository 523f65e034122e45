/* Notes the places in the code under test from which the probe, the scheduler and the simulator are
 * called: in a twin that is every memory access, and in a binary every lock, allocation and driver
 * call. A generated program that gets to a new place is worth varying. */
#ifndef POOLPROOF_PROBE_COVERAGE_H
#define POOLPROOF_PROBE_COVERAGE_H

#include <stdatomic.h>
#include <stdint.h>

enum {
    PP_COVERAGE_BITS = 16
};

/* Starts as zeros, in memory that a case's trials share. */
typedef struct pp_coverage {
    _Atomic uint32_t places;
    _Atomic uint8_t seen[1 << PP_COVERAGE_BITS];
} pp_coverage;

/* Null while nothing is noted. Set only in a process that has one thread. */
extern pp_coverage *pp_coverage_map;

static inline uintptr_t pp_coverage_note(uintptr_t address) {
    pp_coverage *map = pp_coverage_map;
    if (!map)
        return address;
    _Atomic uint8_t *seen =
        &map->seen[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PP_COVERAGE_BITS)];
    if (!atomic_load_explicit(seen, memory_order_relaxed)) {
        atomic_store_explicit(seen, 1, memory_order_relaxed);
        atomic_fetch_add_explicit(&map->places, 1, memory_order_relaxed);
    }
    return address;
}

/* Where the function that uses this was called from. */
#define PP_CALLER pp_coverage_note((uintptr_t)__builtin_return_address(0))

#endif
