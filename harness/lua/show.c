#include "lua/show.h"

#include "lua/key_order.h"

#include <ctype.h>
#include <lauxlib.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    VALUE_BYTES = 600,
    TEXT_BYTES = 3000,
    TABLE_DEPTH = 4
};

typedef struct page {
    size_t length, limit;
    bool cut;
    char text[TEXT_BYTES];
} page;

static void put(page *out, const char *text) {
    size_t length = strlen(text);
    out->cut = out->cut || length > out->limit - out->length;
    if (!out->cut) {
        memcpy(out->text + out->length, text, length);
        out->length += length;
    }
}

static void put_string(page *out, lua_State *L, int index, bool quoted) {
    size_t length;
    const char *text = lua_tolstring(L, index, &length);
    put(out, quoted ? "\"" : "");
    for (size_t i = 0; i < length && !out->cut; i++) {
        char piece[8] = {text[i]};
        if (quoted && (text[i] == '"' || text[i] == '\\' || text[i] == '\n'))
            snprintf(piece, sizeof piece, "\\%c", text[i] == '\n' ? 'n' : text[i]);
        else if (text[i] == '\0' || (quoted && iscntrl((unsigned char)text[i])))
            snprintf(piece, sizeof piece, "\\x%02x", (unsigned char)text[i]);
        put(out, piece);
    }
    put(out, quoted ? "\"" : "");
}

/* Lua prints 14 digits, which can make two different numbers look equal. */
static void put_float(page *out, lua_State *L, int index) {
    char exact[32];
    lua_Number value = lua_tonumber(L, index);
    const char *usual = luaL_tolstring(L, index, NULL);
    snprintf(exact, sizeof exact, "%.17g", value);
    put(out, strtod(usual, NULL) == value ? usual : exact);
}

static void put_value(page *out, lua_State *L, int index, int depth);

static void put_table(page *out, lua_State *L, int table, int depth) {
    lua_Integer count = pp_key_order_push_keys(L, table);
    int keys = lua_gettop(L);
    put(out, "{");
    for (lua_Integer i = 1; i <= count && !out->cut; i++, lua_settop(L, keys)) {
        put(out, i > 1 ? ", " : "");
        if (lua_rawgeti(L, keys, i) == LUA_TSTRING) {
            put_string(out, L, -1, false);
            put(out, " = ");
        } else if (lua_tointeger(L, -1) != i) {
            put(out, "[");
            put_value(out, L, -1, depth + 1);
            put(out, "] = ");
        }
        lua_rawget(L, table);
        put_value(out, L, -1, depth + 1);
    }
    put(out, "}");
}

static void put_value(page *out, lua_State *L, int index, int depth) {
    int top = lua_gettop(L);
    index = lua_absindex(L, index);
    luaL_checkstack(L, 8, NULL);
    if (lua_type(L, index) == LUA_TSTRING) {
        put_string(out, L, index, true);
    } else if (lua_type(L, index) == LUA_TNUMBER && !lua_isinteger(L, index)) {
        put_float(out, L, index);
    } else if (!lua_istable(L, index) || luaL_getmetafield(L, index, "__tostring") != LUA_TNIL) {
        luaL_tolstring(L, index, NULL);
        put_string(out, L, -1, false);
    } else if (depth < TABLE_DEPTH) {
        put_table(out, L, index, depth);
    } else {
        put(out, "{...}");
    }
    lua_settop(L, top);
}

static const char *push_page(lua_State *L, const page *out) {
    lua_pushlstring(L, out->text, out->length);
    lua_pushstring(L, out->cut ? "... [cut]" : "");
    lua_concat(L, 2);
    return lua_tostring(L, -1);
}

const char *pp_show_value(lua_State *L, int index) {
    page out = {.limit = VALUE_BYTES};
    put_value(&out, L, index, 0);
    return push_page(L, &out);
}

const char *pp_show_text(lua_State *L, int index) {
    page out = {.limit = TEXT_BYTES};
    if (lua_type(L, index) == LUA_TSTRING)
        put_string(&out, L, index, false);
    else
        put_value(&out, L, index, 0);
    return push_page(L, &out);
}
