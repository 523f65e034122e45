/* t:thread_manager: a user's hooks for creating and joining a pool's threads. */
#ifndef POOLPROOF_COMPONENTS_THREAD_POOL_THREAD_POOL_MANAGER_H
#define POOLPROOF_COMPONENTS_THREAD_POOL_THREAD_POOL_MANAGER_H

#include "lua/binding.h"

/* Puts the hooks of the manager at `index` into `options`, or raises an error. */
void pp_lua_manager_install(lua_State *L, int index, pp_backend_pool_options *options);

#endif
