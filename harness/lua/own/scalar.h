/* Booleans, integers, numbers and strings, between Lua and an adapter's own API. */
#ifndef POOLPROOF_LUA_OWN_SCALAR_H
#define POOLPROOF_LUA_OWN_SCALAR_H

#include "loader/signature.h"

#include <lua.h>

/* Returns false if the value at `index` is not of the type. A string stays Lua's. */
bool pp_scalar_read(lua_State *L, int index, const pp_type *type, pp_backend_value *value);

/* Whether a value from the adapter stands for nil. Ends the case if its type does not allow that.
 * `giver` names what gave it. */
bool pp_scalar_is_nil(const pp_type *type, const pp_backend_value *value, const char *giver);

void pp_scalar_push(lua_State *L, const pp_type *type, const pp_backend_value *value,
                    const char *giver);

#endif
