/* Calls into the backend. They run on the backend's account in the ledger, and one that answers an
 * injected fault with an error is repeated without the fault, so `expression` may run twice. */
#ifndef POOLPROOF_LUA_BACKEND_CALL_H
#define POOLPROOF_LUA_BACKEND_CALL_H

#include "probe/owner.h"

#include <lua.h>
#include <poolproof/backend.h>

/* A call as its binding wrote it, which names a function of the owner's component. */
typedef struct pp_call_text {
    const char *expression;
    pp_owner owner;
    bool under_way;
} pp_call_text;

typedef struct pp_call {
    pp_owner outer;
    uint64_t faults;
    bool repeated;
    pp_call_text outer_text; /* of the call whose callback makes this one */
} pp_call;

pp_call pp_call_begin(pp_owner owner, const char *expression);

/* Returns true if the call must be made again; otherwise ends it. */
bool pp_call_repeats(pp_call *call, pp_backend_status status);

/* Gives the status of `expression`, evaluated on behalf of `owner`. Needs no Lua state. */
#define PP_CALL_AS(owner, expression)                                                              \
    ({                                                                                             \
        pp_call call_ = pp_call_begin(owner, #expression);                                         \
        pp_backend_status status_;                                                                 \
        do                                                                                         \
            status_ = (expression);                                                                \
        while (pp_call_repeats(&call_, status_));                                                  \
        status_;                                                                                   \
    })

/* Unless `status` is PP_BACKEND_OK, raises it as an error object that t:try and t:fails catch. */
void pp_call_raise(lua_State *L, pp_backend_status status, const char *operation);

#endif
