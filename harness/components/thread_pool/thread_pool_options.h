/* The options that thread pools, environments and sessions share. */
#ifndef POOLPROOF_COMPONENTS_THREAD_POOL_THREAD_POOL_OPTIONS_H
#define POOLPROOF_COMPONENTS_THREAD_POOL_THREAD_POOL_OPTIONS_H

#include "lua/binding.h"

#define PP_LUA_POOL_OPTION_NAMES "threads", "spin", "affinity", "denormal_as_zero", "manager"

/* Reads them from the table at `index`, or nil, into memory that is never freed. Skips the case if
 * one needs a capability that the backend lacks. */
pp_backend_pool_options *pp_lua_pool_options_read(lua_State *L, int index);

/* Overwrites them once the backend has had them, as a user who freed them might. */
void pp_lua_pool_options_spoil(pp_backend_pool_options *options);

#endif
