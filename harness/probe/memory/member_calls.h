/* Members of the C++ library's classes that were compiled into it, and so have no hooks of their
 * own. A call from instrumented code stands for what they do to their objects. */
#ifndef POOLPROOF_PROBE_MEMORY_MEMBER_CALLS_H
#define POOLPROOF_PROBE_MEMORY_MEMBER_CALLS_H

#include <stdint.h>

/* Returns code that tells the model and then calls `function`, whose mangled name is `name`; 0 if
 * there is nothing to tell. Not thread-safe. */
uintptr_t pp_member_call_for(const char *name, uintptr_t function);

#endif
