/* The instrumented calls that a thread is inside, so that an access can be remembered with its
 * stack at the cost of one pointer. */
#ifndef POOLPROOF_PROBE_MEMORY_CALL_PATH_H
#define POOLPROOF_PROBE_MEMORY_CALL_PATH_H

#include "probe/stack.h"

#include <stddef.h>

/* A place in the code, and how it was reached. Equal paths are one object, which lasts for good. */
typedef struct pp_path {
    uintptr_t address; /* that a call returns to */
    const struct pp_path *outer;
    struct pp_path *next;
} pp_path;

typedef struct pp_activation {
    uintptr_t returns_to;
    uintptr_t entry;     /* an address near the start of the function */
    uintptr_t stack;     /* its stack pointer there */
    const pp_path *path; /* of `returns_to`; null until it is needed */
    bool from_unseen;    /* it was called by code that may synchronise unseen */
} pp_activation;

/* Starts as zeros. Only its own thread uses it. */
typedef struct pp_calls {
    pp_activation *activations;
    uint32_t depth, room;
    uint32_t excess; /* calls that are too deep to be kept */
} pp_calls;

/* Makes room for one more. Returns false if the thread is too deep for that. */
bool pp_calls_grow(pp_calls *calls);

/* Works out the paths that its activations lack, and returns the innermost. */
const pp_path *pp_calls_trace(pp_calls *calls);

/* The path to the call of the innermost function; null if that is not known. */
static inline const pp_path *pp_path_of_calls(pp_calls *calls) {
    if (calls->excess || !calls->depth)
        return NULL;
    const pp_path *known = calls->activations[calls->depth - 1].path;
    return known ? known : pp_calls_trace(calls);
}

/* The path to `address` in the innermost function. */
const pp_path *pp_path_to(pp_calls *calls, uintptr_t address);

pp_stack pp_path_stack(const pp_path *path);

#endif
