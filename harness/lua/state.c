#include "lua/state.h"

#include "lua/backend_error.h"
#include "lua/fields.h"
#include "lua/state_heap.h"
#include "probe/mix.h"
#include "probe/owner.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdalign.h>
#include <stdlib.h>

/* The first builtins. `package` is not among them, since `require` is each state's own. */
static const char *const libraries[] = {"coroutine", "debug",  "io",    "math", "os",
                                        "poolproof", "string", "table", "utf8"};
enum {
    LIBRARIES = sizeof libraries / sizeof *libraries
};

typedef struct state {
    pp_state_heap heap;
    size_t bytes;
    uint64_t births;
    uint64_t lineage;
    uint64_t digests[LIBRARIES]; /* as they were made */
} state;

/* Stands before each block that Lua allocates. */
typedef struct header {
    alignas(max_align_t) uint64_t birth;
} header;

/* Registry keys. */
static const char builtins_key, standard_globals_key, globals_metatable_key, randomseed_key;

static state *state_of(lua_State *L) {
    void *self;
    lua_getallocf(L, &self);
    return self;
}

static void *allocate(void *context, void *block, size_t old_size, size_t size) {
    state *self = context;
    header *head = block ? (header *)block - 1 : NULL;
    size_t others = self->bytes - (block ? old_size : 0),
           held = block ? sizeof *head + old_size : 0;
    if (size == 0) {
        pp_state_heap_resize(&self->heap, head, held, 0);
        self->bytes = others;
        return NULL;
    }
    if (size > ((size_t)PP_STATE_MEMORY_MIB << 20) - others)
        return NULL;
    head = pp_state_heap_resize(&self->heap, head, held, sizeof *head + size);
    if (!head)
        return NULL;
    if (!block)
        head->birth = self->births++;
    self->bytes = others + size;
    return head + 1;
}

static void *allocate_off_account(void *context, void *block, size_t old_size, size_t size) {
    pp_owner owner = pp_owner_swap(PP_OWNER_HARNESS);
    block = allocate(context, block, old_size, size);
    pp_owner_swap(owner);
    return block;
}

void pp_state_keep_off_account(lua_State *L) {
    lua_setallocf(L, allocate_off_account, state_of(L));
}

uint64_t pp_state_birth(lua_State *L, int index) {
    const void *block = lua_isthread(L, index) ? lua_getextraspace(lua_tothread(L, index))
                                               : lua_topointer(L, index);
    return ((const header *)block - 1)->birth;
}

/* Pops a value and gives it the next number in the table at `builtins`. */
static void add_builtin(lua_State *L, int builtins) {
    lua_Integer number = (lua_Integer)lua_rawlen(L, builtins) + 1;
    lua_pushvalue(L, -1);
    lua_rawseti(L, builtins, number);
    lua_pushinteger(L, number);
    lua_rawset(L, builtins);
}

static uint64_t identify(lua_State *L, int index) {
    const void *address = lua_topointer(L, index);
    if (address)
        return (uintptr_t)address;
    /* As a float, a large one would depend on the thread's rounding mode. */
    if (lua_isinteger(L, index))
        return (uint64_t)lua_tointeger(L, index);
    union {
        lua_Number number;
        uint64_t bits;
    } value = {lua_tonumber(L, index)};
    return value.bits;
}

/* Sums up the table on top of the stack, which costs far less than keeping a copy to compare. */
static uint64_t digest(lua_State *L) {
    uint64_t sum = 0;
    if (lua_getmetatable(L, -1)) {
        sum = identify(L, -1);
        lua_pop(L, 1);
    }
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
        sum += pp_mix(identify(L, -2), identify(L, -1));
    return sum;
}

static void number_builtins(lua_State *L) {
    static const struct {
        const char *module, *field;
    } paths[] = {{"package", NULL},  {"package", "loaded"}, {"_G", "require"},
                 {"io", "stdin"},    {"io", "stdout"},      {"io", "stderr"},
                 {"math", "random"}, {"math", "randomseed"}};
    lua_newtable(L);
    int builtins = lua_gettop(L);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    for (int i = 0; i < LIBRARIES; i++) {
        lua_getfield(L, builtins + 1, libraries[i]);
        state_of(L)->digests[i] = digest(L);
        add_builtin(L, builtins);
    }
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        lua_getfield(L, builtins + 1, paths[i].module);
        if (paths[i].field)
            lua_getfield(L, -1, paths[i].field);
        add_builtin(L, builtins);
        lua_settop(L, builtins + 1);
    }
    pp_call_push_metatable(L);
    add_builtin(L, builtins);
    pp_state_push_globals_metatable(L);
    add_builtin(L, builtins);
    lua_settop(L, builtins);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &builtins_key);
}

static void remember_globals(lua_State *L) {
    lua_createtable(L, 0, 1);
    lua_pushglobaltable(L);
    lua_createtable(L, 0, 40);
    pp_fields_copy(L, -2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &standard_globals_key);
    lua_setfield(L, -2, "__index");
    lua_rawsetp(L, LUA_REGISTRYINDEX, &globals_metatable_key);
}

/* Argument: the function that pp_state_new was given. */
static int open_libraries(lua_State *L) {
    luaL_openlibs(L);
    lua_call(L, 0, 0);
    lua_getglobal(L, "math");
    lua_getfield(L, -1, "randomseed");
    lua_rawsetp(L, LUA_REGISTRYINDEX, &randomseed_key);
    remember_globals(L);
    number_builtins(L);
    return 0;
}

lua_State *pp_state_new(lua_CFunction furnish) {
    state *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    lua_State *L = lua_newstate(allocate, self);
    if (!L) {
        pp_state_heap_end(&self->heap);
        free(self);
        return NULL;
    }
    /* Nothing made here is garbage, so collecting now would only cost time. */
    lua_gc(L, LUA_GCSTOP);
    lua_pushcfunction(L, open_libraries);
    lua_pushcfunction(L, furnish);
    if (lua_pcall(L, 1, 0, 0) != LUA_OK) {
        pp_state_free(L);
        return NULL;
    }
    lua_gc(L, LUA_GCRESTART);
    return L;
}

void pp_state_free(lua_State *L) {
    state *self = state_of(L);
    lua_close(L);
    pp_state_heap_end(&self->heap);
    free(self);
}

void pp_state_rest(lua_State *L) {
    /* The pause is a percentage of what is live, and counts from the end of a collection. */
    const int longest_pause = 1000;
    int usual_pause = lua_gc(L, LUA_GCSETPAUSE, longest_pause);
    lua_gc(L, LUA_GCCOLLECT);
    lua_gc(L, LUA_GCSETPAUSE, usual_pause);
    pp_state_heap_forget_holes(&state_of(L)->heap);
}

void pp_state_seed(lua_State *L, uint64_t seed, uint64_t stream) {
    uint64_t lineage = pp_mix(pp_mix(seed, 0), stream);
    state_of(L)->lineage = lineage;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &randomseed_key);
    lua_pushinteger(L, (lua_Integer)lineage);
    lua_call(L, 1, 0);
}

uint64_t pp_state_derive_seed(lua_State *L) {
    return ++state_of(L)->lineage;
}

int pp_state_builtin(lua_State *L, int index) {
    lua_pushvalue(L, index);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &builtins_key);
    lua_insert(L, -2);
    lua_rawget(L, -2);
    int number = (int)lua_tointeger(L, -1);
    lua_pop(L, 2);
    return number;
}

void pp_state_push_builtin(lua_State *L, int number) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &builtins_key);
    lua_rawgeti(L, -1, number);
    lua_remove(L, -2);
}

const char *pp_state_changed_library(lua_State *L) {
    for (int i = 0; i < LIBRARIES; i++) {
        pp_state_push_builtin(L, i + 1);
        bool changed = digest(L) != state_of(L)->digests[i];
        lua_pop(L, 1);
        if (changed)
            return libraries[i];
    }
    return NULL;
}

void pp_state_push_standard_globals(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &standard_globals_key);
}

void pp_state_push_globals_metatable(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &globals_metatable_key);
}
