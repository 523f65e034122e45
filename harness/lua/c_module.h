/* A scenario may reach a library through a Lua module written in C. What the module's functions
 * do is then on the backend's account, so it is checked for leaks and made to fail. */
#ifndef POOLPROOF_LUA_C_MODULE_H
#define POOLPROOF_LUA_C_MODULE_H

#include <lua.h>

/* Has a new state watch for such a module being loaded. */
void pp_c_module_install(lua_State *L);

/* Prepares a state to be given a module's functions by another, if this file has loaded any. */
void pp_c_module_expect(lua_State *L);

/* Comes before each scenario file. */
void pp_c_module_forget(void);

#endif
