#include "lua/finalizers.h"

#include "lua/current_run.h"
#include "lua/failure.h"
#include "lua/state.h"

#include <lauxlib.h>
#include <stdio.h>
#include <string.h>

/* Registry keys. As upvalues, Lua's own functions would keep ours from crossing threads. */
static const char used_key, setmetatable_key, debug_setmetatable_key;

static _Thread_local char warning[1024];

/* Only Lua itself warns through this, in pieces, and it may not raise an error. */
static void take_warning(void *unused, const char *piece, int more_follow) {
    (void)unused;
    size_t length = strlen(warning);
    snprintf(warning + length, sizeof warning - length, "%s", piece);
    if (!more_follow && pp_current_run.outcome)
        pp_slip(NULL, "a finalizer failed: %s", warning);
}

static int write_warning(lua_State *L) {
    int count = lua_gettop(L);
    bool is_switch = luaL_checkstring(L, 1)[0] == '@' && count == 1;
    for (int i = 2; i <= count; i++)
        luaL_checkstring(L, i);
    lua_concat(L, count);
    if (!is_switch)
        fprintf(stderr, "Lua warning: %s\n", lua_tostring(L, 1));
    return 0;
}

void pp_finalizers_expect(lua_State *L) {
    lua_pushboolean(L, true);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &used_key);
}

static int set_metatable_through(lua_State *L, const void *key) {
    int count = lua_gettop(L);
    lua_pushliteral(L, "__gc");
    if (lua_istable(L, 2) && lua_rawget(L, 2) != LUA_TNIL)
        pp_finalizers_expect(L);
    lua_rawgetp(L, LUA_REGISTRYINDEX, key);
    lua_CFunction original = lua_tocfunction(L, -1);
    lua_settop(L, count);
    return original(L);
}

static int set_metatable(lua_State *L) {
    return set_metatable_through(L, &setmetatable_key);
}

static int debug_set_metatable(lua_State *L) {
    return set_metatable_through(L, &debug_setmetatable_key);
}

static void replace_setmetatable(lua_State *L, const char *library, const void *key,
                                 lua_CFunction replacement) {
    lua_getglobal(L, library);
    lua_getfield(L, -1, "setmetatable");
    lua_rawsetp(L, LUA_REGISTRYINDEX, key);
    lua_pushcfunction(L, replacement);
    lua_setfield(L, -2, "setmetatable");
    lua_pop(L, 1);
}

void pp_finalizers_install(lua_State *L) {
    lua_setwarnf(L, take_warning, NULL);
    lua_register(L, "warn", write_warning);
    replace_setmetatable(L, "_G", &setmetatable_key, set_metatable);
    replace_setmetatable(L, "debug", &debug_setmetatable_key, debug_set_metatable);
}

bool pp_finalizers_used(lua_State *L) {
    bool used = lua_rawgetp(L, LUA_REGISTRYINDEX, &used_key) != LUA_TNIL;
    lua_pop(L, 1);
    return used;
}

void pp_finalizers_collect(lua_State *L) {
    if (pp_finalizers_used(L))
        lua_gc(L, LUA_GCCOLLECT);
    if (!warning[0])
        return;
    const char *text = lua_pushstring(L, warning);
    warning[0] = '\0';
    pp_slip(L, "a finalizer failed: %s", text);
}

void pp_finalizers_close_quietly(lua_State *L) {
    pp_state_free(L);
    warning[0] = '\0';
}
