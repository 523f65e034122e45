#include "contract/contract.h"

#include "contract/component.h"

#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pp_clause *clauses;
static size_t clause_count;

static void *must_have(lua_State *L, void *memory) {
    if (!memory)
        luaL_error(L, "no memory for the contract");
    return memory;
}

/* Pops a string and returns a copy that lasts. */
static const char *take_string(lua_State *L, const char *what) {
    if (lua_type(L, -1) != LUA_TSTRING)
        luaL_error(L, "clause %d of the contract has no string for '%s'", (int)clause_count + 1,
                   what);
    const char *copy = must_have(L, strdup(lua_tostring(L, -1)));
    lua_pop(L, 1);
    return copy;
}

/* Reads a field of the table on top of the stack. One that is absent gives an empty list. */
static const char *const *read_list(lua_State *L, const char *field) {
    size_t count = lua_getfield(L, -1, field) == LUA_TTABLE ? lua_rawlen(L, -1) : 0;
    const char **list = must_have(L, calloc(count + 1, sizeof *list));
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        list[i] = take_string(L, field);
    }
    lua_pop(L, 1);
    return list;
}

/* Reads the table on top of the stack. */
static void read_clause(lua_State *L, pp_clause *clause) {
    luaL_checktype(L, -1, LUA_TTABLE);
    lua_getfield(L, -1, "id");
    clause->id = take_string(L, "id");
    if (pp_contract_find(clause->id))
        luaL_error(L, "the contract has %s twice", clause->id);
    lua_getfield(L, -1, "text");
    clause->text = take_string(L, "text");

    const char *level = lua_getfield(L, -1, "level") == LUA_TSTRING ? lua_tostring(L, -1) : "";
    clause->must = strcmp(level, "must") == 0;
    if (!clause->must && strcmp(level, "should") != 0)
        luaL_error(L, "the level of %s must be \"must\" or \"should\"", clause->id);
    lua_pop(L, 1);
    clause->needs = read_list(L, "needs");
    clause->reports = read_list(L, "reports");
}

static void read_component(lua_State *L, const char *suite, const char *component) {
    const char *path = lua_pushfstring(L, "%s/contract/%s.lua", suite, component);
    if (luaL_loadfilex(L, path, "t") != LUA_OK)
        lua_error(L);
    lua_call(L, 0, 1);
    if (!lua_istable(L, -1))
        luaL_error(L, "%s must return a list of clauses", path);
    size_t count = lua_rawlen(L, -1);
    clauses = must_have(L, realloc(clauses, (clause_count + count + 1) * sizeof *clauses));
    for (size_t i = 0; i < count; i++, clause_count++) {
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        clauses[clause_count].component = component;
        read_clause(L, &clauses[clause_count]);
        lua_pop(L, 1);
    }
}

static int read_contract(lua_State *L) {
    const char *suite = lua_touserdata(L, 1);
    for (const pp_component *const *each = pp_components; *each; each++, lua_settop(L, 0))
        read_component(L, suite, (*each)->name);
    read_component(L, suite, "driver");
    return 0;
}

const char *pp_contract_load(const char *suite) {
    static char problem[1024];
    static bool loaded;
    if (loaded)
        return problem[0] ? problem : NULL;
    lua_State *L = luaL_newstate();
    if (!L)
        return "no memory for the contract";
    loaded = true;
    lua_pushcfunction(L, read_contract);
    lua_pushlightuserdata(L, (void *)suite);
    if (lua_pcall(L, 1, 0, 0) != LUA_OK)
        snprintf(problem, sizeof problem, "%s", lua_tostring(L, -1));
    lua_close(L);
    return problem[0] ? problem : NULL;
}

const pp_clause *pp_contract_clauses(size_t *count) {
    *count = clause_count;
    return clauses;
}

const pp_clause *pp_contract_find(const char *id) {
    for (size_t i = 0; i < clause_count; i++)
        if (strcmp(clauses[i].id, id) == 0)
            return &clauses[i];
    return NULL;
}
