/* How instrumented code's accesses become steps. */
#ifndef POOLPROOF_PROBE_MEMORY_PLAIN_HOOKS_H
#define POOLPROOF_PROBE_MEMORY_PLAIN_HOOKS_H

#include "probe/scheduler/turn.h"

#include <string.h>

/* The compilers declare the hooks themselves, and nothing else may call them. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* As much of the memory as a step looks at. */
static inline uint64_t pp_hook_peek(const void *address, size_t size) {
    uint64_t value = 0;
    memcpy(&value, address, size < sizeof value ? size : sizeof value);
    return value;
}

/* Takes the step of an access that finds `value`, and checks it against freed memory. Returns as
 * pp_turn_enter does. */
pp_thread *pp_hook_begin(pp_step step, uint64_t value);

/* A plain access of any size. */
void pp_hook_access(const void *address, size_t size, bool writes, uintptr_t caller);

#endif
