/* `t`, the object that a scenario is given, and its methods that ask about the run. */
#ifndef POOLPROOF_LUA_CONTEXT_H
#define POOLPROOF_LUA_CONTEXT_H

#include "probe/fault.h"

#include <lua.h>

/* Pushes `t`. */
void pp_context_push(lua_State *L);

/* Returns the clause that checks made through the `t` at `index` are charged to, or null for the
 * scenario's first. */
const char *pp_context_clause(lua_State *L, int index);

/* Returns the id of the clause named at `index`, or raises an error. */
const char *pp_clause_check(lua_State *L, int index);

/* The same for a kind of fault. `what` names the argument in the error. */
pp_fault_kind pp_fault_kind_check(lua_State *L, int index, const char *what);

/* Makes known the clauses that the folder of a scenario file declares, or raises an error. */
void pp_clauses_include(lua_State *L, const char *path);

#endif
