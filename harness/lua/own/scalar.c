#include "lua/own/scalar.h"

#include "lua/failure.h"

#include <string.h>

bool pp_scalar_read(lua_State *L, int index, const pp_type *type, pp_backend_value *value) {
    int found = lua_type(L, index), is_whole = false;
    if (found == LUA_TNIL || found == LUA_TNONE) {
        value->absent = true;
        return type->optional;
    }
    switch (type->kind) {
    case PP_TYPE_BOOLEAN:
        value->boolean = lua_toboolean(L, index);
        return found == LUA_TBOOLEAN;
    case PP_TYPE_INTEGER:
        value->integer = lua_tointegerx(L, index, &is_whole);
        return found == LUA_TNUMBER && is_whole;
    case PP_TYPE_NUMBER:
        value->number = lua_tonumber(L, index);
        return found == LUA_TNUMBER;
    default:
        value->string = found == LUA_TSTRING ? lua_tolstring(L, index, &value->length) : NULL;
        return value->string;
    }
}

bool pp_scalar_is_nil(const pp_type *type, const pp_backend_value *value, const char *giver) {
    bool is_nil = value->absent || (type->kind == PP_TYPE_STRING && !value->string) ||
                  (type->kind == PP_TYPE_OBJECT && type->optional && !value->object);
    if (is_nil && !type->optional)
        pp_fail(NULL, "%s gave no %s, though its type has no '?'", giver, type->name);
    return is_nil;
}

void pp_scalar_push(lua_State *L, const pp_type *type, const pp_backend_value *value,
                    const char *giver) {
    if (pp_scalar_is_nil(type, value, giver))
        lua_pushnil(L);
    else if (type->kind == PP_TYPE_BOOLEAN)
        lua_pushboolean(L, value->boolean);
    else if (type->kind == PP_TYPE_INTEGER)
        lua_pushinteger(L, value->integer);
    else if (type->kind == PP_TYPE_NUMBER)
        lua_pushnumber(L, value->number);
    else
        lua_pushlstring(L, value->string, value->length ? value->length : strlen(value->string));
}
