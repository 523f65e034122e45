/* A handle as a Lua value with methods: one for each state that has seen it. */
#ifndef POOLPROOF_LUA_HANDLE_VALUE_H
#define POOLPROOF_LUA_HANDLE_VALUE_H

#include "lua/handle.h"

/* Pushes a new handle, `size` bytes with all but the header zero. It is not open yet: make the
 * backend's object, then call pp_handle_open. A type without `close` needs no opening. */
void *pp_handle_new(lua_State *L, const pp_handle_type *type, size_t size);

/* Pushes `handle` in any thread's state. */
void pp_handle_push(lua_State *L, pp_handle *handle);

/* Returns the type's method of that name, whatever an extension puts in its place; or null. */
const pp_method *pp_handle_standard_method(const pp_handle_type *type, const char *name);

/* Tells a `func` that serves several methods which of them it has been called for. */
const pp_method *pp_handle_running_method(lua_State *L);

/* Whether the value at `index` is a method of some handle. */
bool pp_handle_is_method(lua_State *L, int index);

#endif
