/* memcpy and the like, as instrumented code is to call them. Compilers leave their accesses to the
 * run-time. They are not interposed, which would slow all other code down. */
#ifndef POOLPROOF_PROBE_MEMORY_STRING_CALLS_H
#define POOLPROOF_PROBE_MEMORY_STRING_CALLS_H

/* The checked function that stands in for the C library's `name`, or null. */
void *pp_string_call_for(const char *name);

#endif
