/* Whose work a thread is doing. The ledger and the faults apply only while it is a backend's. A new
 * thread inherits the owner of the thread that starts it. */
#ifndef POOLPROOF_PROBE_OWNER_H
#define POOLPROOF_PROBE_OWNER_H

#include <stdbool.h>

typedef enum pp_owner {
    PP_OWNER_HARNESS,
#define PP_COMPONENT(name, NAME) PP_OWNER_##NAME,
#include "components.inc"
#undef PP_COMPONENT
    PP_OWNER_OWN_API, /* an adapter's own calls that are on no component's object, or a Lua C module
                       */
    /* A backend's entry point, a scenario's own driver calls, or an explored program. */
    PP_OWNER_OTHER,
    PP_OWNER_COUNT,
} pp_owner;

pp_owner pp_owner_get(void);

/* Sets the calling thread's owner, and returns the one to put back afterwards. */
pp_owner pp_owner_swap(pp_owner owner);

/* Has the threads that the calling one starts for the harness work for `owner` instead: those that
 * a backend starts as it loads. */
void pp_owner_bequeath(pp_owner owner);

/* The owner of a thread that the calling one starts. */
pp_owner pp_owner_inherited(void);

/* Whether any thread of this process has worked for a component. */
bool pp_owner_any_component(void);

#endif
