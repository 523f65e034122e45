/* A scenario's matrix: a case for each combination of its keys' values. */
#ifndef POOLPROOF_LUA_MATRIX_H
#define POOLPROOF_LUA_MATRIX_H

#include <lua.h>
#include <stdbool.h>

/* Replaces the `matrix` field or nil on top of the stack with a checked copy, and returns its
 * number of cases. With `device`, the key `api` is added if it is missing. Raises an error past
 * `limit`. */
size_t pp_matrix_read(lua_State *L, bool device, size_t limit);

/* Replaces that copy with two values for case `index`: its parameters, and "[key=value,...]" or "".
 */
void pp_matrix_pick(lua_State *L, size_t index);

#endif
