/* Whose work a thread is doing. The ledger and the faults apply only while it is a backend's. A new
 * thread inherits the owner of the thread that starts it. */
#ifndef POOLPROOF_PROBE_OWNER_H
#define POOLPROOF_PROBE_OWNER_H

typedef enum pp_owner {
    PP_OWNER_HARNESS,
    PP_OWNER_THREAD_POOL,
    PP_OWNER_SESSION,
    PP_OWNER_CACHE,
    PP_OWNER_STREAM_POOL,
    PP_OWNER_EVENT_POOL,
    PP_OWNER_OTHER, /* a backend's entry point, a scenario's own driver calls, an explored program
                     */
    PP_OWNER_COUNT,
} pp_owner;

pp_owner pp_owner_get(void);

/* Sets the calling thread's owner, and returns the one to put back afterwards. */
pp_owner pp_owner_swap(pp_owner owner);

#endif
