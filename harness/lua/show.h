/* Writes Lua values for people to read. Each function pushes a string of bounded length with no NUL
 * in it, and returns it. */
#ifndef POOLPROOF_LUA_SHOW_H
#define POOLPROOF_LUA_SHOW_H

#include <lua.h>

/* The value as it would be written in Lua: strings quoted, tables spelled out. */
const char *pp_show_value(lua_State *L, int index);

/* The value as a message: a string stands as it is. */
const char *pp_show_text(lua_State *L, int index);

#endif
