/* The course that the running thread takes while it is stopped at every instruction. A `window` is
 * a number of the latest instructions. */
#ifndef POOLPROOF_PROBE_BINARY_COURSE_H
#define POOLPROOF_PROBE_BINARY_COURSE_H

#include "probe/binary/footprint.h"

#include <ucontext.h>

enum {
    PP_LONGEST_COURSE = 2048,
    PP_LONGEST_PERIOD = 256,
};

void pp_course_begin(void);

/* The thread is about to run the instruction at which `machine` stands. Returns false if it cannot
 * be followed through that, or uses too much memory. */
bool pp_course_extend(const mcontext_t *machine);

uint32_t pp_course_length(void);

/* If registers and memory have gone twice through the same states, how many those are; else 0. The
 * thread then cannot leave its loop until something else writes to its footprint. */
uint32_t pp_course_period(void);

/* Whether the window used no memory that is new, and some that has never changed. */
bool pp_course_polls(uint32_t window);

/* Whether it has used memory other than the thread's innermost frames. */
bool pp_course_leaves_frame(void);

/* What the window used, less the stack's unused part. */
void pp_course_footprint(uint32_t window, pp_footprint *footprint);

/* These two depend on which instructions the window holds, but not on where in a loop it begins,
 * nor on where the code was loaded: a hash of them, and one that is not system code, or 0. */
uint64_t pp_course_shape(uint32_t window);
uintptr_t pp_course_pick(uint32_t window, uint64_t seed);

#endif
