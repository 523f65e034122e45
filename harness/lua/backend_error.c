#include "lua/backend_error.h"

#include <lauxlib.h>

const char *const pp_status_names[] = {"ok",          "invalid", "no_memory", "exhausted", "busy",
                                       "unsupported", "driver",  "failed",    NULL};

static const char metatable_key;

static int error_text(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_getfield(L, 1, "message");
    return 1;
}

void pp_call_push_metatable(lua_State *L) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &metatable_key) != LUA_TNIL)
        return;
    lua_pop(L, 1);
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, error_text);
    lua_setfield(L, -2, "__tostring");
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &metatable_key);
}

bool pp_call_is_error(lua_State *L, int index) {
    if (!lua_getmetatable(L, index))
        return false;
    pp_call_push_metatable(L);
    bool same = lua_rawequal(L, -1, -2);
    lua_pop(L, 2);
    return same;
}
