/* t:work_callbacks: one session's work callbacks, which follow each token and fail the case at the
 * first call that is out of turn. */
#ifndef POOLPROOF_COMPONENTS_SESSION_SESSION_CALLBACKS_H
#define POOLPROOF_COMPONENTS_SESSION_SESSION_CALLBACKS_H

#include "lua/binding.h"

typedef struct pp_lua_callbacks pp_lua_callbacks;

/* Returns the callbacks at `index`, or raises an error if they are not, or have had a session. */
pp_lua_callbacks *pp_lua_callbacks_claim(lua_State *L, int index);

/* The struct to give the backend. */
const pp_backend_work_callbacks *pp_lua_callbacks_table(const pp_lua_callbacks *callbacks);

/* Overwrites that struct once the backend has had it. */
void pp_lua_callbacks_spoil(pp_lua_callbacks *callbacks);

/* Says that the session is gone, or was refused: every token must have ended, and no call may
 * follow. */
void pp_lua_callbacks_seal(pp_lua_callbacks *callbacks);

#endif
