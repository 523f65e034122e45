#include "lua/coroutine.h"

#include "lua/failure.h"
#include "lua/state.h"

#include <lauxlib.h>

/* Registry keys of Lua's own functions. As upvalues they would keep `wrap` from crossing threads.
 */
static const char resume_key, close_key;

static const int coroutine = lua_upvalueindex(1);

/* Raises the error on top of the stack, which resuming the coroutine has given. */
static int raise_again(lua_State *L) {
    lua_State *thread = lua_tothread(L, coroutine);
    int status = lua_status(thread), error = lua_gettop(L);
    bool died = status != LUA_OK && status != LUA_YIELD;
    /* Until it is closed, a coroutine that died keeps its frames. */
    bool on_purpose = died && pp_failure_on_purpose(L, thread, 0);
    lua_settop(L, error);
    if (died) {
        lua_rawgetp(L, LUA_REGISTRYINDEX, &close_key);
        lua_pushvalue(L, coroutine);
        lua_call(L, 1, 2);
    }
    if (status != LUA_ERRMEM && lua_type(L, -1) == LUA_TSTRING) {
        luaL_where(L, 1);
        lua_insert(L, -2);
        lua_concat(L, 2);
    }
    if (on_purpose) {
        pp_state_push_standard_globals(L);
        lua_getfield(L, -1, "error");
        lua_pushvalue(L, -3);
        lua_pushinteger(L, 0);
        lua_call(L, 2, 0);
    }
    return lua_error(L);
}

static int resume(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &resume_key);
    lua_pushvalue(L, coroutine);
    lua_rotate(L, 1, 2);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_toboolean(L, 1) ? lua_gettop(L) - 1 : raise_again(L);
}

static int wrap(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_State *thread = lua_newthread(L);
    lua_pushvalue(L, 1);
    lua_xmove(L, thread, 1);
    lua_pushcclosure(L, resume, 1);
    return 1;
}

void pp_coroutine_install(lua_State *L) {
    lua_getglobal(L, "coroutine");
    lua_getfield(L, -1, "resume");
    lua_rawsetp(L, LUA_REGISTRYINDEX, &resume_key);
    lua_getfield(L, -1, "close");
    lua_rawsetp(L, LUA_REGISTRYINDEX, &close_key);
    lua_pushcfunction(L, wrap);
    lua_setfield(L, -2, "wrap");
    lua_pop(L, 1);
}
