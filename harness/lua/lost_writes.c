#include "lua/lost_writes.h"

#include "lua/fields.h"
#include "lua/show.h"
#include "lua/state.h"
#include "probe/finding.h"

#include <lauxlib.h>
#include <stdbool.h>
#include <string.h>

/* Pushes the upvalues of the function on top of the stack as an array, or a shallow copy of the
 * table there. */
static void push_contents(lua_State *L) {
    if (lua_istable(L, -1)) {
        lua_newtable(L);
        pp_fields_copy(L, -2);
        return;
    }
    lua_Debug function;
    lua_pushvalue(L, -1);
    lua_getinfo(L, ">u", &function);
    lua_createtable(L, function.nups, 0);
    for (int i = 1; lua_getupvalue(L, -2, i); i++)
        lua_rawseti(L, -2, i);
}

static void push_metatable(lua_State *L, int index) {
    if (!lua_getmetatable(L, index))
        lua_pushnil(L);
}

/* Object i's contents are at i in the snapshot, and its metatable at -i. */
void pp_snapshot_take(lua_State *L, int objects) {
    objects = lua_absindex(L, objects);
    lua_createtable(L, (int)lua_rawlen(L, objects), 0);
    for (lua_Integer i = 1; lua_rawgeti(L, objects, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
        push_contents(L);
        lua_rawseti(L, -3, i);
        push_metatable(L, -1);
        lua_rawseti(L, -3, -i);
    }
    lua_pop(L, 1);
}

/* Compares the top two values. A NaN has not changed by being one. */
static bool top_two_same(lua_State *L) {
    return lua_rawequal(L, -1, -2) || (!lua_rawequal(L, -1, -1) && !lua_rawequal(L, -2, -2));
}

/* Pushes a key of `table` that has another value in `other`, or returns false. */
static bool push_differing_key(lua_State *L, int table, int other) {
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 2)) {
        lua_pushvalue(L, -2);
        lua_rawget(L, other);
        if (!top_two_same(L)) {
            lua_pop(L, 2);
            return true;
        }
    }
    return false;
}

static const char *changed_upvalue(lua_State *L, int function, int before) {
    const char *name;
    for (int i = 1; (name = lua_getupvalue(L, function, i)); i++, lua_pop(L, 2)) {
        lua_rawgeti(L, before, i);
        if (!top_two_same(L))
            return name;
    }
    return NULL;
}

/* Returns the name of an upvalue or field that holds the table at `table`, or null. */
static const char *name_of(lua_State *L, int objects, int table) {
    const char *name;
    for (lua_Integer i = 1; lua_rawgeti(L, objects, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
        if (lua_isfunction(L, -1)) {
            for (int upvalue = 1; (name = lua_getupvalue(L, -1, upvalue)); upvalue++, lua_pop(L, 1))
                if (lua_rawequal(L, -1, table))
                    return name;
            continue;
        }
        for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
            if (lua_rawequal(L, -1, table) && lua_type(L, -2) == LUA_TSTRING)
                return lua_tostring(L, -2);
    }
    return NULL;
}

/* Describes the key on top of the stack as a place in the table at `table`. */
static const char *describe_field(lua_State *L, int objects, int table) {
    const char *key = pp_show_value(L, -1);
    const char *name = name_of(L, objects, table);
    if (!name)
        return lua_pushfstring(L, "key %s of a table", key);
    if (strcmp(name, "_ENV") == 0 || strcmp(name, "_G") == 0)
        return lua_pushfstring(L, "the global %s", key);
    return lua_pushfstring(L, "%s[%s]", name, key);
}

/* Returns null for a C function, which is not among the objects. */
static const char *locate_function(lua_State *L, int objects) {
    lua_Debug function;
    if (lua_rawgeti(L, objects, 1) != LUA_TFUNCTION)
        return NULL;
    lua_getinfo(L, ">S", &function);
    const char *file = function.source[0] == '@' ? function.source + 1 : function.short_src;
    return lua_pushfstring(L, "%s:%d", file, function.linedefined);
}

static _Noreturn void report(lua_State *L, int objects, const char *place) {
    pp_finding_begin(PP_FINDING_ERROR, NULL, locate_function(L, objects),
                     "this function crosses threads, so it has its own copy of what it captures or "
                     "is given, and "
                     "its write to %s would be lost; share through t:counter(), t:tally() or "
                     "t:gate(), or return a value from t:spawn()",
                     place);
    pp_finding_end();
}

void pp_snapshot_verify_libraries(lua_State *L, int objects) {
    const char *library = pp_state_changed_library(L);
    if (!library)
        return;
    pp_finding_begin(PP_FINDING_ERROR, NULL, locate_function(L, objects),
                     "this function crosses threads, so it has its own standard library, and its "
                     "write to the table '%s' would be lost; keep helpers in locals",
                     library);
    pp_finding_end();
}

void pp_snapshot_verify(lua_State *L, int objects, int snapshot) {
    objects = lua_absindex(L, objects);
    snapshot = lua_absindex(L, snapshot);
    luaL_checkstack(L, 16, NULL);
    int now = lua_gettop(L) + 1, before = now + 1;
    for (lua_Integer i = 1; lua_rawgeti(L, objects, i) != LUA_TNIL; i++, lua_pop(L, 2)) {
        lua_rawgeti(L, snapshot, i);
        if (lua_isfunction(L, now)) {
            const char *name = changed_upvalue(L, now, before);
            if (name)
                report(L, objects, lua_pushfstring(L, "the upvalue '%s'", name));
        } else if (push_differing_key(L, now, before) || push_differing_key(L, before, now)) {
            report(L, objects, describe_field(L, objects, now));
        }
        push_metatable(L, now);
        lua_rawgeti(L, snapshot, -i);
        if (!top_two_same(L))
            report(L, objects, "a table's metatable");
        lua_pop(L, 2);
    }
    lua_pop(L, 1);
}
