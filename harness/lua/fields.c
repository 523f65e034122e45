#include "lua/fields.h"

#include "text/suggest.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void pp_raise(lua_State *L, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    luaL_error(L, "%s", text);
    __builtin_unreachable();
}

void pp_raise_unknown(lua_State *L, const char *what, const char *name, const char *nearest) {
    if (nearest)
        pp_raise(L, "unknown %s '%.200s'; did you mean '%s'?", what, name, nearest);
    pp_raise(L, "unknown %s '%.200s'", what, name);
}

int pp_check_choice(lua_State *L, int index, const char *what, const char *const *choices) {
    if (lua_type(L, index) != LUA_TSTRING)
        pp_raise(L, "a %s is named by a string, not a %s", what, luaL_typename(L, index));
    size_t length;
    const char *name = lua_tolstring(L, index, &length);
    for (int i = 0; choices[i]; i++)
        if (strlen(choices[i]) == length && strcmp(choices[i], name) == 0)
            return i;
    pp_raise_unknown(L, what, name, pp_suggest(name, choices));
}

lua_Integer pp_check_range(lua_State *L, int index, lua_Integer least, lua_Integer most) {
    lua_Integer value = luaL_checkinteger(L, index);
    if (value < least || value > most)
        luaL_argerror(L, index, lua_pushfstring(L, "%I is not from %I to %I", value, least, most));
    return value;
}

lua_Integer pp_list_length(lua_State *L, int index) {
    if (!lua_istable(L, index))
        return -1;
    index = lua_absindex(L, index);
    lua_Integer length = (lua_Integer)lua_rawlen(L, index), found = 0;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1), found++) {
        if (!lua_isinteger(L, -2) || lua_tointeger(L, -2) < 1 || lua_tointeger(L, -2) > length) {
            lua_pop(L, 2);
            return -1;
        }
    }
    return found == length ? length : -1;
}

void pp_fields_check(lua_State *L, int index, const char *what, const char *const *names) {
    if (lua_isnoneornil(L, index))
        return;
    if (!lua_istable(L, index))
        pp_raise(L, "expected a table of %ss, not a %s", what, luaL_typename(L, index));
    index = lua_absindex(L, index);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
        pp_check_choice(L, -2, what, names);
}

bool pp_field_push(lua_State *L, int index, const char *name, int type) {
    if (lua_isnoneornil(L, index))
        return false;
    int found = lua_getfield(L, index, name);
    if (found == LUA_TNIL) {
        lua_pop(L, 1);
        return false;
    }
    if (type != LUA_TNONE && found != type)
        pp_raise(L, "'%s' must be a %s, not a %s", name, lua_typename(L, type),
                 lua_typename(L, found));
    return true;
}

lua_Integer pp_field_integer(lua_State *L, int index, const char *name, lua_Integer absent,
                             lua_Integer least, lua_Integer most) {
    if (!pp_field_push(L, index, name, LUA_TNUMBER))
        return absent;
    int whole;
    lua_Integer value = lua_tointegerx(L, -1, &whole);
    if (!whole || value < least || value > most)
        pp_raise(L, "'%s' must be a whole number from %lld to %lld, not %s", name, least, most,
                 lua_tostring(L, -1));
    lua_pop(L, 1);
    return value;
}

lua_Number pp_field_number(lua_State *L, int index, const char *name, lua_Number absent,
                           lua_Number least, lua_Number most) {
    if (!pp_field_push(L, index, name, LUA_TNUMBER))
        return absent;
    lua_Number value = lua_tonumber(L, -1);
    if (!(value >= least && value <= most))
        pp_raise(L, "'%s' must be from %g to %g, not %g", name, least, most, value);
    lua_pop(L, 1);
    return value;
}

bool pp_field_boolean(lua_State *L, int index, const char *name, bool absent) {
    if (!pp_field_push(L, index, name, LUA_TBOOLEAN))
        return absent;
    bool value = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return value;
}

const char *pp_field_string(lua_State *L, int index, const char *name, const char *absent) {
    if (!pp_field_push(L, index, name, LUA_TSTRING))
        return absent;
    size_t length;
    const char *value = lua_tolstring(L, -1, &length);
    if (strlen(value) != length)
        pp_raise(L, "'%s' must not hold a NUL", name);
    lua_pop(L, 1);
    return value;
}

int pp_field_choice(lua_State *L, int index, const char *name, int absent,
                    const char *const *choices) {
    if (!pp_field_push(L, index, name, LUA_TSTRING))
        return absent;
    int choice = pp_check_choice(L, -1, name, choices);
    lua_pop(L, 1);
    return choice;
}

void pp_field_set_integer(lua_State *L, const char *name, lua_Integer value) {
    lua_pushinteger(L, value);
    lua_setfield(L, -2, name);
}

void pp_field_set_boolean(lua_State *L, const char *name, bool value) {
    lua_pushboolean(L, value);
    lua_setfield(L, -2, name);
}

void pp_fields_copy(lua_State *L, int from) {
    from = lua_absindex(L, from);
    for (lua_pushnil(L); lua_next(L, from); lua_rawset(L, -4)) {
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
    }
}
