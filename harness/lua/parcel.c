/* The bytes are the values, then the contents of each table and function in the order that they
 * were first met. Going breadth first keeps a long linked list from overflowing the C stack. */
#include "lua/parcel.h"

#include "lua/fields.h"
#include "lua/handle_value.h"
#include "lua/key_order.h"
#include "lua/state.h"

#include <stdlib.h>
#include <string.h>

typedef enum tag {
    NIL,
    BOOLEAN,
    INTEGER,
    FLOAT,
    STRING,
    C_FUNCTION,
    HANDLE,
    BUILTIN,
    NEW_TABLE,
    NEW_FUNCTION,
    MET_BEFORE,
    SHARED_UPVALUE,
    STAND_IN,
} tag;

typedef struct item {
    tag tag;
    int upvalue;
    union {
        lua_Integer integer; /* also a length of bytes that follow, or an object's number */
        lua_Number number;
        lua_CFunction function;
        pp_handle *handle;
    };
} item;

enum {
    UPVALUES = 256,
    USUAL_OBJECTS = 16
};

typedef struct packer {
    lua_State *L;
    pp_parcel *parcel;
    /* Stack index of a table from numbers to objects and back, and from each upvalue's identity to
     * where it was first met. */
    int met;
    lua_Integer objects;
} packer;

static void put_bytes(packer *self, const void *bytes, size_t length) {
    pp_parcel *parcel = self->parcel;
    if (length > parcel->capacity - parcel->length) {
        size_t capacity = 2 * (parcel->length + length) + 256;
        char *grown = realloc(parcel->bytes, capacity);
        if (!grown)
            pp_raise(self->L, "no memory to copy values to another thread");
        parcel->bytes = grown;
        parcel->capacity = capacity;
    }
    if (length)
        memcpy(parcel->bytes + parcel->length, bytes, length);
    parcel->length += length;
}

static void put(packer *self, item value) {
    put_bytes(self, &value, sizeof value);
}

static int put_code_piece(lua_State *L, const void *bytes, size_t length, void *self) {
    (void)L;
    put_bytes(self, bytes, length);
    return 0;
}

static void put_code(packer *self) {
    size_t start = self->parcel->length;
    item head = {.tag = NEW_FUNCTION};
    put(self, head);
    lua_dump(self->L, put_code_piece, self, false);
    head.integer = (lua_Integer)(self->parcel->length - start - sizeof head);
    memcpy(self->parcel->bytes + start, &head, sizeof head);
}

/* Puts the table or Lua function on top of the stack. */
static void put_object(packer *self) {
    lua_State *L = self->L;
    lua_pushvalue(L, -1);
    bool met_before = lua_rawget(L, self->met) != LUA_TNIL;
    lua_Integer number = met_before ? lua_tointeger(L, -1) : ++self->objects;
    lua_pop(L, 1);
    if (met_before) {
        put(self, (item){MET_BEFORE, .integer = number});
        return;
    }
    lua_pushvalue(L, -1);
    lua_rawseti(L, self->met, number);
    lua_pushvalue(L, -1);
    lua_pushinteger(L, number);
    lua_rawset(L, self->met);
    if (lua_istable(L, -1))
        put(self, (item){.tag = NEW_TABLE});
    else
        put_code(self);
}

static void put_reference(packer *self) {
    lua_State *L = self->L;
    pp_handle *handle = pp_handle_test(L, -1, NULL);
    int builtin = pp_state_builtin(L, -1);
    if (handle)
        put(self, (item){HANDLE, .handle = handle});
    else if (builtin)
        put(self, (item){BUILTIN, .integer = builtin});
    else if (lua_istable(L, -1) || (lua_isfunction(L, -1) && !lua_iscfunction(L, -1)))
        put_object(self);
    else if (lua_iscfunction(L, -1) && !lua_getupvalue(L, -1, 1))
        put(self, (item){C_FUNCTION, .function = lua_tocfunction(L, -1)});
    else
        put(self, (item){.tag = STAND_IN});
}

/* Pops a value and puts it. */
static void put_value(packer *self) {
    lua_State *L = self->L;
    int top = lua_gettop(L);
    size_t length;
    if (lua_isnil(L, -1)) {
        put(self, (item){.tag = NIL});
    } else if (lua_isboolean(L, -1)) {
        put(self, (item){BOOLEAN, .integer = lua_toboolean(L, -1)});
    } else if (lua_isinteger(L, -1)) {
        put(self, (item){INTEGER, .integer = lua_tointeger(L, -1)});
    } else if (lua_type(L, -1) == LUA_TNUMBER) {
        put(self, (item){FLOAT, .number = lua_tonumber(L, -1)});
    } else if (lua_type(L, -1) == LUA_TSTRING) {
        const char *text = lua_tolstring(L, -1, &length);
        put(self, (item){STRING, .integer = (lua_Integer)length});
        put_bytes(self, text, length);
    } else {
        put_reference(self);
    }
    lua_settop(L, top - 1);
}

/* Pushes a table of the globals that the scenario added or changed. The other state has the rest.
 */
static void push_own_globals(lua_State *L, int globals) {
    lua_newtable(L);
    pp_state_push_standard_globals(L);
    for (lua_pushnil(L); lua_next(L, globals); lua_pop(L, 2)) {
        lua_pushvalue(L, -2);
        lua_rawget(L, -4);
        if (!lua_rawequal(L, -1, -2) || lua_rawequal(L, -2, globals)) {
            lua_pushvalue(L, -3);
            lua_pushvalue(L, -3);
            lua_rawset(L, -7);
        }
    }
    lua_pop(L, 1);
    pp_state_push_globals_metatable(L);
    lua_setmetatable(L, -2);
}

static void put_table_contents(packer *self, int table) {
    lua_State *L = self->L;
    lua_pushglobaltable(L);
    if (lua_rawequal(L, table, -1)) {
        push_own_globals(L, table);
        table = lua_gettop(L);
    }
    lua_Integer count = pp_key_order_push_keys(L, table);
    for (lua_Integer i = 1; i <= count; i++) {
        lua_rawgeti(L, -1, i);
        lua_pushvalue(L, -1);
        put_value(self);
        lua_rawget(L, table);
        put_value(self);
    }
    put(self, (item){.tag = NIL});
    if (!lua_getmetatable(L, table))
        lua_pushnil(L);
    put_value(self);
}

static void put_upvalues(packer *self, int function, lua_Integer number) {
    lua_State *L = self->L;
    for (int i = 1; lua_getupvalue(L, function, i); i++, lua_settop(L, function)) {
        const void *identity = lua_upvalueid(L, function, i);
        if (lua_rawgetp(L, self->met, identity) != LUA_TNIL) {
            lua_Integer place = lua_tointeger(L, -1);
            put(self, (item){SHARED_UPVALUE, (int)(place % UPVALUES), .integer = place / UPVALUES});
            continue;
        }
        lua_pushinteger(L, number * UPVALUES + i);
        lua_rawsetp(L, self->met, identity);
        lua_pop(L, 1);
        put_value(self);
    }
}

void pp_parcel_pack(lua_State *L, int first, int count, pp_parcel *parcel) {
    first = lua_absindex(L, first);
    luaL_checkstack(L, 20, NULL);
    /* A function brings its file's other functions with it, and growing a table is slow. */
    int expected = count && lua_isfunction(L, first) ? USUAL_OBJECTS : 0;
    lua_createtable(L, expected, 4 * expected);
    packer self = {.L = L, .parcel = parcel, .met = lua_gettop(L)};
    parcel->count = count;
    for (int i = 0; i < count; i++) {
        lua_pushvalue(L, first + i);
        put_value(&self);
    }
    for (lua_Integer number = 1; number <= self.objects; number++, lua_settop(L, self.met)) {
        if (lua_rawgeti(L, self.met, number) == LUA_TTABLE)
            put_table_contents(&self, self.met + 1);
        else
            put_upvalues(&self, self.met + 1, number);
    }
    parcel->objects = (int)self.objects;
    lua_pop(L, 1);
}

typedef struct unpacker {
    lua_State *L;
    const char *next;
    int made; /* stack index of the array of objects */
    lua_Integer objects;
} unpacker;

static item take(unpacker *self) {
    item value;
    memcpy(&value, self->next, sizeof value);
    self->next += sizeof value;
    return value;
}

static int refuse_stand_in(lua_State *L) {
    pp_raise(L, "a coroutine, an open file or a C closure, such as a method without its handle, "
                "cannot cross threads: make it inside the function that uses it");
}

static void push_stand_in(lua_State *L) {
    lua_newuserdatauv(L, 0, 0);
    if (luaL_newmetatable(L, "value that cannot cross threads")) {
        static const luaL_Reg events[] = {{"__index", refuse_stand_in},
                                          {"__newindex", refuse_stand_in},
                                          {"__call", refuse_stand_in},
                                          {0}};
        luaL_setfuncs(L, events, 0);
    }
    lua_setmetatable(L, -2);
}

static void push_new_object(unpacker *self, item value) {
    lua_State *L = self->L;
    if (value.tag == NEW_TABLE)
        lua_newtable(L);
    else if (luaL_loadbufferx(L, self->next, (size_t)value.integer, "=copy", "b") != LUA_OK)
        lua_error(L);
    self->next += value.integer;
    lua_pushvalue(L, -1);
    lua_rawseti(L, self->made, ++self->objects);
}

static void push_value(unpacker *self, item value) {
    lua_State *L = self->L;
    switch (value.tag) {
    case BOOLEAN:
        lua_pushboolean(L, (int)value.integer);
        break;
    case INTEGER:
        lua_pushinteger(L, value.integer);
        break;
    case FLOAT:
        lua_pushnumber(L, value.number);
        break;
    case STRING:
        lua_pushlstring(L, self->next, (size_t)value.integer);
        self->next += value.integer;
        break;
    case C_FUNCTION:
        lua_pushcfunction(L, value.function);
        break;
    case HANDLE:
        pp_handle_push(L, value.handle);
        break;
    case BUILTIN:
        pp_state_push_builtin(L, (int)value.integer);
        break;
    case NEW_TABLE:
    case NEW_FUNCTION:
        push_new_object(self, value);
        break;
    case MET_BEFORE:
        lua_rawgeti(L, self->made, value.integer);
        break;
    case STAND_IN:
        push_stand_in(L);
        break;
    default:
        lua_pushnil(L);
    }
}

/* Pops the metatable. An object is finalized once, by the state that made it, so Lua must not see
 * a __gc as the copy gets it. */
static void set_metatable_of_copy(lua_State *L) {
    int metatable = lua_gettop(L);
    lua_pushliteral(L, "__gc");
    bool finalizes = lua_istable(L, metatable) && lua_rawget(L, metatable) != LUA_TNIL;
    if (finalizes) {
        lua_pushnil(L);
        lua_setfield(L, metatable, "__gc");
    }
    lua_pushvalue(L, metatable);
    lua_setmetatable(L, metatable - 1);
    if (finalizes) {
        lua_pushliteral(L, "__gc");
        lua_insert(L, -2);
        lua_rawset(L, metatable);
    }
    lua_settop(L, metatable - 1);
}

static void fill_table(unpacker *self) {
    for (item key = take(self); key.tag != NIL; key = take(self)) {
        push_value(self, key);
        push_value(self, take(self));
        lua_rawset(self->L, -3);
    }
    push_value(self, take(self));
    set_metatable_of_copy(self->L);
}

static void fill_upvalues(unpacker *self) {
    lua_State *L = self->L;
    int function = lua_gettop(L);
    for (int i = 1; lua_getupvalue(L, function, i); i++, lua_settop(L, function)) {
        item value = take(self);
        if (value.tag == SHARED_UPVALUE) {
            lua_rawgeti(L, self->made, value.integer);
            lua_upvaluejoin(L, function, i, -1, value.upvalue);
        } else {
            push_value(self, value);
            lua_setupvalue(L, function, i);
        }
    }
}

int pp_parcel_unpack(lua_State *L, const pp_parcel *parcel) {
    luaL_checkstack(L, parcel->count + 20, NULL);
    lua_createtable(L, parcel->objects, 0);
    unpacker self = {.L = L, .next = parcel->bytes, .made = lua_gettop(L)};
    for (int i = 0; i < parcel->count; i++)
        push_value(&self, take(&self));
    for (lua_Integer number = 1; number <= self.objects; number++, lua_pop(L, 1)) {
        if (lua_rawgeti(L, self.made, number) == LUA_TTABLE)
            fill_table(&self);
        else
            fill_upvalues(&self);
    }
    return parcel->count;
}

void pp_parcel_free(pp_parcel *parcel) {
    free(parcel->bytes);
    *parcel = (pp_parcel){0};
}
