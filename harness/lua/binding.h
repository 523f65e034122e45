/* All that a component's Lua binding needs. A binding adds methods to `t` with PP_LUA_EXTENSION,
 * wraps the backend's objects in handles, and reaches the backend only through PP_CALL and its kin.
 *
 * A Lua error raised by a binding (luaL_error, luaL_argerror) means misuse of the API and gives the
 * status `error`. A backend's error is raised by pp_call_raise. A fault that the binding itself
 * sees in the backend is reported by pp_fail. */
#ifndef POOLPROOF_LUA_BINDING_H
#define POOLPROOF_LUA_BINDING_H

#include "loader/loader.h"
#include "lua/body.h"
#include "lua/capability.h"
#include "lua/context.h"
#include "lua/current_run.h"
#include "lua/extension.h"
#include "lua/failure.h"
#include "lua/fields.h"
#include "lua/handle_life.h"
#include "lua/handle_value.h"

#include <lauxlib.h>

#endif
