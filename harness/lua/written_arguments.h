/* Tells an argument that a scenario wrote from one that only came along. Lua passes on every result
 * of a call that stands last, so `t:check(text:find("x"))` and the slip `t:check(3, 4)` give the
 * same values. */
#ifndef POOLPROOF_LUA_WRITTEN_ARGUMENTS_H
#define POOLPROOF_LUA_WRITTEN_ARGUMENTS_H

#include <lua.h>
#include <stdbool.h>

/* Returns how many arguments of the running C function were written at its call. A call or `...`
 * that stands last counts as one. */
int pp_arguments_written(lua_State *L);

/* Ends the case as an error if anything but nil was written after the first `most` arguments, which
 * with `method` do not count the handle. Drops the rest. */
void pp_arguments_limit(lua_State *L, const char *name, bool method, int most);

#endif
