/* What a scenario may need: the backend's capabilities, and the machine's. */
#ifndef POOLPROOF_LUA_CAPABILITY_H
#define POOLPROOF_LUA_CAPABILITY_H

#include <lua.h>
#include <stdbool.h>

/* Each returns the string at `index` if it names a capability, or a bound, that this backend or
 * another may have. Otherwise it raises an error. */
const char *pp_capability_check(lua_State *L, int index);
const char *pp_bound_check(lua_State *L, int index);

/* Whether the backend or the machine has the capability. */
bool pp_capability_holds(const char *capability);

/* Skips the case, naming the capability, unless it holds. */
void pp_capability_require(const char *capability);

#endif
