/* Whose work a thread is doing. The ledger and the faults apply only while it is a backend's. A new
 * thread inherits the owner of the thread that starts it. */
#ifndef POOLPROOF_PROBE_OWNER_H
#define POOLPROOF_PROBE_OWNER_H

typedef enum pp_owner {
    PP_OWNER_HARNESS,
#define PP_COMPONENT(name, NAME) PP_OWNER_##NAME,
#include "components.inc"
#undef PP_COMPONENT
    /* A backend's entry point, a scenario's own driver calls, or an explored program. */
    PP_OWNER_OTHER,
    PP_OWNER_COUNT,
} pp_owner;

pp_owner pp_owner_get(void);

/* Sets the calling thread's owner, and returns the one to put back afterwards. */
pp_owner pp_owner_swap(pp_owner owner);

#endif
