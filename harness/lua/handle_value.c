#include "lua/handle_value.h"

#include "lua/extension.h"
#include "lua/fields.h"
#include "lua/handle_life.h"
#include "lua/written_arguments.h"
#include "text/suggest.h"

#include <string.h>

/* Registry key of a weak table from handles to their userdata. */
static const char boxes_key;

/* Upvalue: the type. */
static int close_handle(lua_State *L) {
    pp_handle_close(L, pp_handle_check(L, 1, lua_touserdata(L, lua_upvalueindex(1))));
    return 0;
}

static const pp_method close_method = {"close", close_handle, 0};

/* No address, so that output is the same on every run. */
static int name_handle(lua_State *L) {
    const pp_handle *handle = pp_handle_check(L, 1, NULL);
    lua_pushfstring(L, "%s #%I", handle->type->name, (lua_Integer)handle->serial);
    return 1;
}

/* Upvalues: the type and the method. */
static int call_method(lua_State *L) {
    const pp_method *method = lua_touserdata(L, lua_upvalueindex(2));
    pp_handle_check(L, 1, lua_touserdata(L, lua_upvalueindex(1)));
    pp_arguments_limit(L, method->name, true, method->arguments);
    return method->func(L);
}

const pp_method *pp_handle_running_method(lua_State *L) {
    return lua_touserdata(L, lua_upvalueindex(2));
}

bool pp_handle_is_method(lua_State *L, int index) {
    return lua_tocfunction(L, index) == call_method;
}

static _Noreturn void refuse_method(lua_State *L, const pp_handle_type *type,
                                    pp_suggestion *wanted) {
    if (type->close)
        pp_suggestion_offer(wanted, "close");
    for (const pp_method *method = type->methods; method && method->name; method++)
        pp_suggestion_offer(wanted, method->name);
    pp_raise_unknown(L, lua_pushfstring(L, "%s method", type->name), wanted->wrong,
                     wanted->nearest);
}

const pp_method *pp_handle_standard_method(const pp_handle_type *type, const char *name) {
    for (const pp_method *method = type->methods; method && method->name; method++)
        if (*method->name == *name && strcmp(method->name, name) == 0)
            return method;
    return type->close && strcmp(name, "close") == 0 ? &close_method : NULL;
}

/* Adds a method to the table of them when it is first asked for: a case uses few, and each trial's
 * process starts with none. Upvalue: the type. */
static int find_method(lua_State *L) {
    const pp_handle_type *type = lua_touserdata(L, lua_upvalueindex(1));
    luaL_checktype(L, 1, LUA_TTABLE);
    pp_suggestion wanted = {.wrong = luaL_tolstring(L, 2, NULL)};
    const pp_method *method = pp_handle_standard_method(type, wanted.wrong), *added = NULL;
    for (const pp_extension *each = pp_extensions(); each && type->kind && !added;
         each = each->next)
        added = each->find_method ? each->find_method(type, method, &wanted) : NULL;
    if (!(method = added ? added : method))
        refuse_method(L, type, &wanted);
    lua_pushlightuserdata(L, (void *)type);
    lua_pushlightuserdata(L, (void *)method);
    lua_pushcclosure(L, call_method, 2);
    lua_pushvalue(L, 2);
    lua_pushvalue(L, -2);
    lua_rawset(L, 1);
    return 1;
}

static void push_methods(lua_State *L, const pp_handle_type *type) {
    lua_newtable(L);
    lua_createtable(L, 0, 1);
    lua_pushlightuserdata(L, (void *)type);
    lua_pushcclosure(L, find_method, 1);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, -2);
}

static void push_metatable(lua_State *L, const pp_handle_type *type) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, type) != LUA_TNIL)
        return;
    lua_pop(L, 1);
    lua_createtable(L, 0, 4);
    lua_pushstring(L, type->name);
    lua_setfield(L, -2, "__name");
    lua_pushcfunction(L, name_handle);
    lua_setfield(L, -2, "__tostring");
    push_methods(L, type);
    lua_setfield(L, -2, "__index");
    if (type->close) {
        lua_pushlightuserdata(L, (void *)type);
        lua_pushcclosure(L, close_handle, 1);
        lua_setfield(L, -2, "__close");
    }
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, type);
}

static void push_boxes(lua_State *L) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &boxes_key) != LUA_TNIL)
        return;
    lua_pop(L, 1);
    lua_newtable(L);
    lua_createtable(L, 0, 1);
    lua_pushliteral(L, "v");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &boxes_key);
}

void pp_handle_push(lua_State *L, pp_handle *handle) {
    luaL_checkstack(L, 8, NULL);
    push_boxes(L);
    if (lua_rawgetp(L, -1, handle) == LUA_TNIL) {
        lua_pop(L, 1);
        pp_handle_box(L, handle);
        push_metatable(L, handle->type);
        lua_setmetatable(L, -2);
        lua_pushvalue(L, -1);
        lua_rawsetp(L, -3, handle);
    }
    lua_remove(L, -2);
}

void *pp_handle_new(lua_State *L, const pp_handle_type *type, size_t size) {
    static _Atomic uint64_t serials;
    pp_handle *handle = pp_handle_memory(L, 1, size);
    handle->type = type;
    handle->serial = atomic_fetch_add_explicit(&serials, 1, memory_order_relaxed);
    if (!type->close)
        pp_handle_open(handle, NULL);
    pp_handle_push(L, handle);
    return handle;
}
