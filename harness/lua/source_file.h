/* Reads Lua source files. */
#ifndef POOLPROOF_LUA_SOURCE_FILE_H
#define POOLPROOF_LUA_SOURCE_FILE_H

#include <lua.h>

enum {
    PP_SOURCE_MIB = 64
};

/* Pushes the file as a function, or raises an error that says what is wrong with it. */
void pp_source_load(lua_State *L, const char *path);

/* Makes `require` look first beside the scenario file, and then in the shipped suite. */
void pp_source_install(lua_State *L);

#endif
