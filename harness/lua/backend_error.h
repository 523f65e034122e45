/* A backend's error as a Lua value: a table with a status and a message. */
#ifndef POOLPROOF_LUA_BACKEND_ERROR_H
#define POOLPROOF_LUA_BACKEND_ERROR_H

#include <lua.h>
#include <stdbool.h>

/* Whether the value at `index` is an error object. */
bool pp_call_is_error(lua_State *L, int index);

/* Pushes the metatable of error objects. */
void pp_call_push_metatable(lua_State *L);

/* The statuses as scenarios name them, in order from "ok" and ending with null. */
extern const char *const pp_status_names[];

#endif
