/* Call stacks, captured as bare addresses. Names and lines are looked up later, in the supervisor.
 * Everything here is lock-free, and thread-safe unless it says otherwise. */
#ifndef POOLPROOF_PROBE_STACK_H
#define POOLPROOF_PROBE_STACK_H

#include <stdbool.h>
#include <stdint.h>

enum {
    PP_STACK_DEPTH = 24
};

typedef struct pp_stack {
    uint32_t depth;
    uintptr_t frames[PP_STACK_DEPTH]; /* innermost first; each lies inside its call instruction */
} pp_stack;

/* Captures the calling thread's stack, without the probe's own innermost frames. */
void pp_stack_capture(pp_stack *stack);

/* The same as a copy that lasts for good; equal stacks give the same pointer. A stack that this
 * thread has had before costs tens of nanoseconds, where unwinding costs microseconds. */
const pp_stack *pp_stack_here(void);

/* From now on a stack that any forked child has had is as cheap for the others. Not thread-safe. */
void pp_stack_share_with_children(void);

/* In a signal handler, captures the stack that the signal interrupted. */
void pp_stack_capture_interrupted(pp_stack *stack);

/* Whether `matches` holds for any of the calling thread's innermost 128 frames. */
bool pp_stack_any(bool (*matches)(uintptr_t frame));

/* Whether this thread is inside the unwinder, whose own calls the interposers must let through. */
bool pp_stack_capturing(void);

#endif
