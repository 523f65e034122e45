/* How instrumented code's accesses become steps. */
#ifndef POOLPROOF_PROBE_MEMORY_PLAIN_HOOKS_H
#define POOLPROOF_PROBE_MEMORY_PLAIN_HOOKS_H

#include "probe/heap.h"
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
 * pp_turn_enter does.
 *
 * The first access after code that may have synchronised unseen is always worth a switch. Whatever
 * another thread does then is not taken to be ordered before it. */
static inline __attribute__((always_inline)) pp_thread *pp_hook_begin(pp_step step,
                                                                      uint64_t value) {
    pp_thread *self = pp_turn_coasts() ? NULL : pp_turn_enter();
    if (!self)
        return NULL;
    if (step.kind == PP_STEP_ACCESS && pp_turn_may_glide(self)) {
        pp_turn_glide(self, step.object, step.writes, value);
    } else {
        if (step.kind == PP_STEP_ACCESS && self->view.unseen &&
            !pp_turn_value_counts(self, step.object, step.writes))
            value = 0;
        step.kind = self->view.unseen ? PP_STEP_CALL : step.kind;
        self->view.unseen = false;
        pp_the_run.schedule->result.instrumented = true;
        pp_turn_step_reading(self, step, value);
    }
    pp_heap_check_access(step.object, step.writes);
    return self;
}

/* A plain access of any size. */
void pp_hook_access(const void *address, size_t size, bool writes, uintptr_t caller);

#endif
