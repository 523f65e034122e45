/* coroutine.wrap, made to keep an error's meaning. Lua's own raises every error again in its own
 * name, after which a verdict cannot be told from a broken scenario. */
#ifndef POOLPROOF_LUA_COROUTINE_H
#define POOLPROOF_LUA_COROUTINE_H

#include <lua.h>

/* Replaces coroutine.wrap in a state that has just opened the standard library. */
void pp_coroutine_install(lua_State *L);

#endif
