#include "lua/key_order.h"

#include "lua/handle.h"
#include "lua/state.h"

#include <stdlib.h>
#include <string.h>

typedef enum rank {
    NUMBER,
    STRING,
    BOOLEAN,
    HANDLE,
    OBJECT,
    ADDRESS
} rank;

typedef struct key {
    rank rank;
    long double number; /* wide enough for every integer and float; a string's length */
    const char *text;
    lua_Integer position;
} key;

/* Registry key of a weak table from each table that `next` is walking to its keys' successors. */
static const char walks_key;

static key describe(lua_State *L, int index) {
    size_t length;
    const char *text;
    const pp_handle *handle;
    switch (lua_type(L, index)) {
    case LUA_TNUMBER:
        if (lua_isinteger(L, index))
            return (key){.rank = NUMBER, .number = (long double)lua_tointeger(L, index)};
        return (key){.rank = NUMBER, .number = lua_tonumber(L, index)};
    case LUA_TSTRING:
        text = lua_tolstring(L, index, &length);
        return (key){.rank = STRING, .number = (long double)length, .text = text};
    case LUA_TBOOLEAN:
        return (key){.rank = BOOLEAN, .number = lua_toboolean(L, index)};
    default:
        if ((handle = pp_handle_test(L, index, NULL)))
            return (key){.rank = HANDLE, .number = (long double)handle->serial};
        if (lua_isuserdata(L, index) || lua_iscfunction(L, index))
            return (key){.rank = ADDRESS, .number = (uintptr_t)lua_topointer(L, index)};
        return (key){.rank = OBJECT, .number = (long double)pp_state_birth(L, index)};
    }
}

static int compare(const void *left, const void *right) {
    const key *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    int order = 0;
    if (a->rank == STRING)
        order = memcmp(a->text, b->text, (size_t)(a->number < b->number ? a->number : b->number));
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

lua_Integer pp_key_order_push_keys(lua_State *L, int index) {
    index = lua_absindex(L, index);
    lua_Integer count = 0;
    bool is_sequence = true;
    /* The length is no guide to the size: with the keys 1, 2, 4, 8... it may be the largest. */
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, index);) {
        count++;
        is_sequence = is_sequence && lua_isinteger(L, -2) && lua_tointeger(L, -2) == count;
        lua_copy(L, -2, -1);
        lua_rawseti(L, -3, count);
    }
    if (is_sequence)
        return count;

    /* Lua aligns userdata less strictly than a long double needs. */
    uintptr_t memory = (uintptr_t)lua_newuserdatauv(L, (size_t)(count + 1) * sizeof(key), 0);
    key *keys = (key *)((memory + _Alignof(key) - 1) & ~(uintptr_t)(_Alignof(key) - 1));
    for (lua_Integer i = 0; i < count; i++) {
        lua_rawgeti(L, -2, i + 1);
        keys[i] = describe(L, -1);
        keys[i].position = i + 1;
        lua_pop(L, 1);
    }
    qsort(keys, (size_t)count, sizeof *keys, compare);
    lua_createtable(L, (int)count, 0);
    for (lua_Integer i = 0; i < count; i++) {
        lua_rawgeti(L, -3, keys[i].position);
        lua_rawseti(L, -2, i + 1);
    }
    lua_replace(L, -3);
    lua_pop(L, 1);
    return count;
}

/* Upvalues: the table, its keys, and how many of them have been visited. */
static int step_pairs(lua_State *L) {
    lua_Integer position = lua_tointeger(L, lua_upvalueindex(3));
    while (lua_rawgeti(L, lua_upvalueindex(2), ++position) != LUA_TNIL) {
        lua_pushvalue(L, -1);
        if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL) {
            lua_pushinteger(L, position);
            lua_replace(L, lua_upvalueindex(3));
            return 2;
        }
        lua_pop(L, 2);
    }
    return 1;
}

static int ordered_pairs(lua_State *L) {
    if (luaL_getmetafield(L, 1, "__pairs") != LUA_TNIL) {
        lua_pushvalue(L, 1);
        lua_call(L, 1, 3);
        return 3;
    }
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_pushvalue(L, 1);
    pp_key_order_push_keys(L, 1);
    lua_pushinteger(L, 0);
    lua_pushcclosure(L, step_pairs, 3);
    lua_pushvalue(L, 1);
    lua_pushnil(L);
    return 3;
}

/* Pushes the least key of the table at 1, or nil. Sorting would slow down `next(t) == nil`. */
static void push_first_key(lua_State *L) {
    key least = {0};
    lua_pushnil(L);
    for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) {
        key candidate = describe(L, -2);
        if (lua_isnil(L, -3) || compare(&candidate, &least) < 0) {
            least = candidate;
            lua_copy(L, -2, -3);
        }
    }
}

/* Pushes a table from each key of the table at 1 to the next one, starting from the key at 2, which
 * may have been cleared. The last key leads to the new table itself. */
static void push_successors(lua_State *L) {
    key start = describe(L, 2);
    lua_Integer count = pp_key_order_push_keys(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, 2);
    for (lua_Integer i = 1; i <= count; i++) {
        lua_rawgeti(L, -3, i);
        key candidate = describe(L, -1);
        if (compare(&candidate, &start) <= 0) {
            lua_pop(L, 1);
            continue;
        }
        lua_insert(L, -2);
        lua_pushvalue(L, -2);
        lua_rawset(L, -4);
    }
    lua_pushvalue(L, -2);
    lua_rawset(L, -3);
    lua_remove(L, -2);
}

/* Pushes the key that follows the one at 2 in the table at 1, or nil. The walks are at 3. */
static void push_following_key(lua_State *L) {
    lua_pushvalue(L, 1);
    bool known = lua_rawget(L, 3) == LUA_TTABLE;
    if (known) {
        lua_pushvalue(L, 2);
        known = lua_rawget(L, 4) != LUA_TNIL;
    }
    if (!known) {
        lua_settop(L, 3);
        push_successors(L);
        lua_pushvalue(L, 1);
        lua_pushvalue(L, 4);
        lua_rawset(L, 3);
    }
    lua_settop(L, 4);
    for (lua_pushvalue(L, 2);; lua_pop(L, 1)) {
        lua_rawget(L, 4);
        if (lua_rawequal(L, -1, 4)) {
            lua_pushnil(L);
            return;
        }
        lua_pushvalue(L, -1);
        if (lua_rawget(L, 1) != LUA_TNIL) {
            lua_pop(L, 1);
            return;
        }
    }
}

static int ordered_next(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_settop(L, 2);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &walks_key);
    if (lua_isnil(L, 2)) {
        lua_pushvalue(L, 1);
        lua_pushnil(L);
        lua_rawset(L, 3);
        push_first_key(L);
    } else {
        push_following_key(L);
    }
    if (lua_isnil(L, -1))
        return 1;
    lua_pushvalue(L, -1);
    lua_rawget(L, 1);
    return 2;
}

void pp_key_order_install(lua_State *L) {
    lua_register(L, "pairs", ordered_pairs);
    lua_register(L, "next", ordered_next);
    lua_newtable(L);
    lua_createtable(L, 0, 1);
    lua_pushliteral(L, "k");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &walks_key);
}
