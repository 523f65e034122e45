/* driver:call and driver:status: the APIs' own functions, on the scenario's account. */
#ifndef POOLPROOF_DRIVERS_LUA_DRIVER_CALLS_H
#define POOLPROOF_DRIVERS_LUA_DRIVER_CALLS_H

#include <lua.h>

int pp_driver_call(lua_State *L);
int pp_driver_status(lua_State *L);

#endif
