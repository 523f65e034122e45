/* Passes any call on to a real driver, with the harness as its owner, so that the driver's own
 * allocations and threads are not the backend's.
 *
 * One signature stands for all of both APIs' thousand functions. On x86-64 and AArch64 it covers
 * every register and stack word in which they take an argument, and all return an integer. */
#ifndef POOLPROOF_DRIVERS_TAP_FORWARD_H
#define POOLPROOF_DRIVERS_TAP_FORWARD_H

#include "drivers/tap/record.h"

#include <stdatomic.h>

#define PP_TAP_PARAMETERS                                                                          \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g,     \
        uintptr_t h, uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l, uintptr_t m, uintptr_t n, \
        uintptr_t o, uintptr_t p, uintptr_t q, uintptr_t r, double x, double y
#define PP_TAP_ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, x, y

typedef int (*pp_tap_function)(PP_TAP_PARAMETERS);

typedef struct pp_tap_call {
    pp_owner caller;
    uintptr_t arguments[8]; /* an int's upper half is undefined */
} pp_tap_call;

/* What the tap does about one function, in any of its versions. Both hooks are optional. */
typedef struct pp_tap_observer {
    const char *name;
    void (*after)(const pp_tap_call *call); /* a success */
    /* An object is forgotten before it is destroyed, since another thread may be given its handle
     * straight afterwards. */
    void (*before)(const pp_tap_call *call);
} pp_tap_observer;

/* One function of the real driver's. All but `name` starts as zero. */
typedef struct pp_tap_route {
    const char *name;
    _Atomic(pp_tap_function) target; /* written last */
    const pp_tap_observer *_Atomic observer;
    _Atomic int kind; /* a pp_call_kind */
} pp_tap_route;

/* The route of the call that this thread is about to forward. */
extern _Thread_local pp_tap_route *pp_tap_next_route __attribute__((tls_model("initial-exec")));

int pp_tap_forward(PP_TAP_PARAMETERS);

/* Returns a function that forwards to `target`, or `target` itself after a thousand others. */
void *pp_tap_wrap(const char *name, void *target);

/* Whether what dies with an object that this call destroys is forgiven. */
static inline bool pp_tap_is_blameless(const pp_tap_call *call) {
    return call->caller == PP_OWNER_HARNESS || call->caller == PP_OWNER_OTHER;
}

/* Hooks for calls that destroy their first argument. */
void pp_tap_destroying_stream(const pp_tap_call *call);
void pp_tap_destroying_event(const pp_tap_call *call);
void pp_tap_destroying_object(const pp_tap_call *call);

typedef struct pp_tap_api {
    const pp_tap_observer *observers; /* ends with a null name */
    void *(*find)(const char *name);  /* for a route that has no target yet; may return null */
    int out_of_memory, unsupported;
} pp_tap_api;

extern const pp_tap_api *pp_tapped_api;

/* At file scope, once in each API's tap, with the members of its pp_tap_api. */
#define PP_TAP_API(...)                                                                            \
    __attribute__((constructor)) static void register_api(void) {                                  \
        static const pp_tap_api tapped = {__VA_ARGS__};                                            \
        pp_tapped_api = &tapped;                                                                   \
    }

#endif
