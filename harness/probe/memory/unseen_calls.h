/* Notices calls from instrumented code to code that may synchronise unseen. */
#ifndef POOLPROOF_PROBE_MEMORY_UNSEEN_CALLS_H
#define POOLPROOF_PROBE_MEMORY_UNSEEN_CALLS_H

#include <stdbool.h>
#include <stdint.h>

/* Whether this function of the C or C++ library may order threads, though no interposer says how.
 */
bool pp_unseen_is_library_call(const char *name);

/* Whether this one takes callbacks, which the library then orders in such a way. */
bool pp_unseen_takes_callbacks(const char *name);

/* Returns code that sets pp_order_unseen_call and jumps to `function`; 0 if there is no more. */
uintptr_t pp_unseen_stub_for(uintptr_t function);

#endif
