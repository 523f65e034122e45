/* System calls that bypass the C library's functions for them. */
#ifndef POOLPROOF_PROBE_INTERPOSE_FUTEX_H
#define POOLPROOF_PROBE_INTERPOSE_FUTEX_H

#include <stdint.h>

/* Makes the call with these six arguments, through the scheduler if it is one that waits, wakes or
 * reads a clock. Gives the result, or a negated errno. */
__attribute__((visibility("hidden"))) long pp_futex_system_call(long number, const long *word,
                                                                uintptr_t caller);

#endif
