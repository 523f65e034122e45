/* A Lua module whose functions allocate, well or badly. */
#include <lauxlib.h>
#include <stdbool.h>
#include <stdlib.h>

static void *volatile lost;

static int leak(lua_State *L) {
    (void)L;
    lost = malloc(1000);
    return 0;
}

static int keep_once(lua_State *L) {
    static void *kept;
    kept = kept ? kept : malloc(8);
    lua_pushboolean(L, kept != NULL);
    return 1;
}

/* Leaks the first of two blocks if the second fails, when asked to. */
static int pair(lua_State *L) {
    void *first = lost = malloc(8), *second = first ? (lost = malloc(8)) : NULL;
    bool whole = second;
    if (whole || !lua_toboolean(L, 1))
        free(first);
    free(second);
    return whole ? 0 : luaL_error(L, "no memory");
}

static int free_box(lua_State *L) {
    free(*(void **)lua_touserdata(L, 1));
    return 0;
}

/* Also calls its argument, and makes Lua allocate. */
static int box(lua_State *L) {
    lua_call(L, 0, 0);
    *(void **)lua_newuserdatauv(L, sizeof(void *), 0) = malloc(64);
    luaL_setmetatable(L, "box");
    return 1;
}

int luaopen_boxes(lua_State *L);

int luaopen_boxes(lua_State *L) {
    static const luaL_Reg of_a_box[] = {{"__gc", free_box}, {"__call", leak}, {0}};
    static const luaL_Reg functions[] = {
        {"leak", leak}, {"keep_once", keep_once}, {"pair", pair}, {"box", box}, {0}};
    lost = malloc(16);
    luaL_newmetatable(L, "box");
    luaL_setfuncs(L, of_a_box, 0);
    luaL_newlib(L, functions);
    return 1;
}
