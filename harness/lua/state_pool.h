/* Makes Lua states ready for scenarios, and lends them to threads. */
#ifndef POOLPROOF_LUA_STATE_POOL_H
#define POOLPROOF_LUA_STATE_POOL_H

#include <lua.h>

/* Gives a state with the standard library and the module `poolproof`: a spare one if there is any.
 * Ends the case without memory. The caller returns it or frees it. Thread-safe. */
lua_State *pp_state_borrow(void);
lua_State *pp_state_make(void); /* the same, but never a spare one */

/* A state that has had finalizers is closed instead, which runs those that are left. */
void pp_state_return(lua_State *L);

/* Makes spare states until there are `count`, so that forked processes need not. For a process that
 * has one thread. */
void pp_state_stock(unsigned count);

#endif
