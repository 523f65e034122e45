/* The Lua files of this folder, which are built into the worker. */
#ifndef POOLPROOF_MODEL_MODULES_H
#define POOLPROOF_MODEL_MODULES_H

#include <lua.h>

/* Lets `require` find each as "harness.model.NAME". `open_native` makes the one that is C. */
void pp_model_modules_install(lua_State *L, lua_CFunction open_native);

/* Pushes a field of the module `name`. */
void pp_model_module_push(lua_State *L, const char *name, const char *field);

#endif
