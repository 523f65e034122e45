/* The checked copy is nil, or an array of axes in the order of their keys. An axis is an array of
 * values, with its key at index 0. */
#include "lua/matrix.h"

#include "drivers/apis.h"
#include "lua/fields.h"
#include "lua/key_order.h"
#include "lua/show.h"

#include <string.h>

static void check_api(lua_State *L) {
    const char *names[PP_DRIVER_APIS + 1] = {NULL};
    for (int i = 0; i < PP_DRIVER_APIS; i++)
        names[i] = pp_driver_apis[i]->name;
    pp_check_choice(L, -1, "api", names);
}

/* Replaces the list on top of the stack with its axis. */
static void read_axis(lua_State *L, const char *key, bool is_api) {
    int list = lua_gettop(L), axis = list + 1, texts = list + 2;
    lua_Integer length = pp_list_length(L, list);
    if (length <= 0)
        pp_raise(L, "matrix key '%s' must have a list of values, as in %s = { 1, 2 }", key, key);
    lua_createtable(L, (int)length, 1);
    lua_newtable(L);
    for (lua_Integer i = 1; i <= length; i++) {
        int type = lua_rawgeti(L, list, i);
        if (type != LUA_TSTRING && type != LUA_TNUMBER && type != LUA_TBOOLEAN)
            pp_raise(L,
                     "matrix key '%s' has a %s: a case's id can hold only strings, numbers and "
                     "booleans",
                     key, lua_typename(L, type));
        if (is_api)
            check_api(L);
        luaL_tolstring(L, -1, NULL);
        lua_pushvalue(L, -1);
        if (lua_rawget(L, texts) != LUA_TNIL)
            pp_raise(L, "matrix key '%s' has the value %s twice", key, pp_show_text(L, -2));
        lua_pushboolean(L, true);
        lua_replace(L, -2);
        lua_rawset(L, texts);
        lua_rawseti(L, axis, i);
    }
    lua_pushstring(L, key);
    lua_rawseti(L, axis, 0);
    lua_copy(L, axis, list);
    lua_settop(L, list);
}

/* Replaces the table or nil on top of the stack with a copy that has the key `api`. */
static void add_api(lua_State *L) {
    lua_newtable(L);
    lua_newtable(L);
    for (int i = 0; i < PP_DRIVER_APIS; i++) {
        lua_pushstring(L, pp_driver_apis[i]->name);
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, "api");
    if (lua_istable(L, -2))
        pp_fields_copy(L, -2);
    lua_remove(L, -2);
}

size_t pp_matrix_read(lua_State *L, bool device, size_t limit) {
    if (device)
        add_api(L);
    if (lua_isnil(L, -1))
        return 1;
    int matrix = lua_gettop(L), axes = matrix + 1;
    lua_Integer keys = pp_key_order_push_keys(L, matrix);
    double cases = 1;
    for (lua_Integer i = 1; i <= keys; i++) {
        if (lua_rawgeti(L, axes, i) != LUA_TSTRING)
            pp_raise(L, "a matrix's keys must be names, as in matrix = { threads = { 2, 4 } }");
        const char *key = lua_tostring(L, -1);
        lua_rawget(L, matrix);
        read_axis(L, key, device && strcmp(key, "api") == 0);
        cases *= (double)lua_rawlen(L, -1);
        lua_rawseti(L, axes, i);
    }
    if (cases > (double)limit)
        pp_raise(L, "this matrix has %.15g cases, more than the limit of %zu", cases, limit);
    lua_remove(L, matrix);
    return (size_t)cases;
}

void pp_matrix_pick(lua_State *L, size_t index) {
    int axes = lua_gettop(L), parameters = axes + 1, text = axes + 2;
    lua_Integer keys = lua_isnil(L, axes) ? 0 : (lua_Integer)lua_rawlen(L, axes);
    lua_newtable(L);
    lua_pushstring(L, keys ? "]" : "");
    for (lua_Integer i = keys; i >= 1; i--, lua_settop(L, text)) {
        lua_rawgeti(L, axes, i);
        size_t length = lua_rawlen(L, text + 1);
        lua_rawgeti(L, text + 1, 0);
        lua_rawgeti(L, text + 1, (lua_Integer)(index % length) + 1);
        index /= length;

        lua_pushstring(L, i == 1 ? "[" : ",");
        lua_pushvalue(L, text + 2);
        lua_pushliteral(L, "=");
        luaL_tolstring(L, text + 3, NULL);
        lua_pushvalue(L, text);
        lua_concat(L, 5);
        lua_replace(L, text);
        lua_rawset(L, parameters);
    }
    lua_remove(L, axes);
}
