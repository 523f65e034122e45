/* Sorts the calls of both driver APIs by what they do. The simulator and the tap share this, so a
 * sweep fails the same calls on either. */
#ifndef POOLPROOF_DRIVERS_MODEL_CALL_KIND_H
#define POOLPROOF_DRIVERS_MODEL_CALL_KIND_H

#include <stdbool.h>

typedef enum pp_call_kind {
    PP_CALL_CREATE_CONTEXT,
    PP_CALL_CREATE_STREAM,
    PP_CALL_CREATE_EVENT_POOL,
    PP_CALL_CREATE_EVENT,
    PP_CALL_ALLOCATE,
    PP_CALL_LAUNCH,
    PP_CALL_ORDER,
    PP_CALL_SYNCHRONIZE,
    PP_CALL_QUERY,
    PP_CALL_DESTROY,
    PP_CALL_OTHER,
    PP_CALL_KINDS,
} pp_call_kind;

/* The kinds as scenarios name them, ending with null. */
extern const char *const pp_call_kind_names[];

pp_call_kind pp_call_kind_of(const char *function);

/* Whether a healthy driver can fail such a call for want of resources. Nothing could recover from a
 * destroy or a query that always failed, so sweeps leave those alone. */
static inline bool pp_call_kind_is_swept(pp_call_kind kind) {
    return kind <= PP_CALL_SYNCHRONIZE;
}

/* Whether two names are one function but for a suffix such as _v2 or _ptsz. */
bool pp_call_names_match(const char *one, const char *other);

#endif
