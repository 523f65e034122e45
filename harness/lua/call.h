/* Calls into the backend. They run on the backend's account in the ledger, and one that answers an
 * injected fault with an error is repeated without the fault, so `expression` may run twice. */
#ifndef POOLPROOF_LUA_CALL_H
#define POOLPROOF_LUA_CALL_H

#include "lua/handle.h"

typedef struct pp_call {
    pp_owner outer;
    uint64_t faults;
    bool repeated;
} pp_call;

pp_call pp_call_begin(pp_owner owner);

/* Returns true if the call must be made again; otherwise ends it. */
bool pp_call_repeats(pp_call *call, pp_backend_status status);

/* Gives the status of `expression`, evaluated on behalf of `owner`. Needs no Lua state. */
#define PP_CALL_AS(owner, expression)                                                              \
    ({                                                                                             \
        pp_call call_ = pp_call_begin(owner);                                                      \
        pp_backend_status status_;                                                                 \
        do                                                                                         \
            status_ = (expression);                                                                \
        while (pp_call_repeats(&call_, status_));                                                  \
        status_;                                                                                   \
    })

/* Gives the status of a call on `handle`'s object. Raises an error if the handle is closed. */
#define PP_CALL_ON(L, handle, expression)                                                          \
    ({                                                                                             \
        pp_handle *handle_ = (handle);                                                             \
        pp_handle_use(L, handle_);                                                                 \
        pp_backend_status result_ = PP_CALL_AS(handle_->type->owner, expression);                  \
        pp_handle_leave(handle_);                                                                  \
        result_;                                                                                   \
    })

/* Makes a call on `handle`'s object, and raises its error as that of `operation`. */
#define PP_CALL(L, handle, operation, expression)                                                  \
    pp_call_raise(L, PP_CALL_ON(L, handle, expression), operation)

/* Unless `status` is PP_BACKEND_OK, raises it as an error object that t:try and t:fails catch. */
void pp_call_raise(lua_State *L, pp_backend_status status, const char *operation);

/* Whether the value at `index` is such an error object. */
bool pp_call_is_error(lua_State *L, int index);

/* Pushes the metatable of error objects. */
void pp_call_push_metatable(lua_State *L);

/* The statuses as scenarios name them, in order from "ok" and ending with null. */
extern const char *const pp_status_names[];

#endif
