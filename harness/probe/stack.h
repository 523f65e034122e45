/* Call stacks, captured as bare addresses. Names and lines are looked up later, in the supervisor.
 */
#ifndef POOLPROOF_PROBE_STACK_H
#define POOLPROOF_PROBE_STACK_H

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

#endif
