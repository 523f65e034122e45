#include "contract/contract.h"

#include "contract/component.h"
#include "text/suggest.h"

#include <lauxlib.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_ID = 63, /* as a finding holds */
    /* The supervisor reads these files too, and must not hang on one. */
    MOST_INSTRUCTIONS = 1000000
};

typedef struct source {
    const char *path;
    const char *component; /* null for a folder's own */
} source;

static pp_clause *clauses;
static size_t clause_count, shipped_count;
static char problem[1024];

static void *must_have(lua_State *L, void *memory) {
    if (!memory)
        luaL_error(L, "no memory for the contract");
    return memory;
}

/* Pops a string and returns a copy. */
static char *take_string(lua_State *L, const char *field) {
    if (lua_type(L, -1) != LUA_TSTRING || !lua_rawlen(L, -1))
        luaL_error(L, "'%s' needs a string", field);
    char *copy = must_have(L, strdup(lua_tostring(L, -1)));
    lua_pop(L, 1);
    return copy;
}

static size_t count_keys(lua_State *L) {
    size_t count = 0;
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
        count++;
    return count;
}

/* Reads a field of the table on top of the stack. One that is absent gives an empty list. */
static void read_list(lua_State *L, const char *field, const char *const **kept) {
    int type = lua_getfield(L, -1, field);
    size_t count = type == LUA_TTABLE ? lua_rawlen(L, -1) : 0;
    if (type != LUA_TNIL && (type != LUA_TTABLE || count_keys(L) != count))
        luaL_error(L, "'%s' must be a list of strings", field);
    const char **list = must_have(L, calloc(count + 1, sizeof *list));
    *kept = list;
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        list[i] = take_string(L, field);
    }
    lua_pop(L, 1);
}

static void check_fields(lua_State *L) {
    static const char *const names[] = {"id", "level", "needs", "text", "reports", NULL};
    if (!lua_istable(L, -1))
        luaL_error(L, "it must be a table");
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 2)) {
        const char *key = luaL_tolstring(L, -2, NULL), *const *name = names;
        while (*name && strcmp(*name, key) != 0)
            name++;
        if (!*name)
            luaL_error(L, "unknown field '%s'; did you mean '%s'?", key, pp_suggest(key, names));
    }
}

/* Returns the length of its prefix. */
static size_t check_own_id(lua_State *L, const char *id) {
    size_t length = strspn(id, "abcdefghijklmnopqrstuvwxyz0123456789_.-"), dot = strcspn(id, ".");
    if (id[length] || length > LONGEST_ID || *id < 'a' || dot + 1 >= length)
        luaL_error(L,
                   "'%s' cannot be an id: write it like 'mylib.cancel', in up to %d lower-case "
                   "letters, digits, '_', '-' and '.'",
                   id, LONGEST_ID);
    for (const pp_clause *ours = clauses; ours < clauses + shipped_count; ours++)
        if (strncmp(ours->id, id, dot + 1) == 0 ||
            (strncmp(ours->component, id, dot) == 0 && !ours->component[dot]))
            luaL_error(L, "the prefix of '%s' is Poolproof's: choose one of your own", id);
    return dot;
}

/* Arguments: the source and a table. */
static int read_clause(lua_State *L) {
    const source *from = lua_touserdata(L, 1);
    pp_clause *clause = &clauses[clause_count];
    check_fields(L);
    lua_getfield(L, -1, "id");
    clause->id = take_string(L, "id");
    size_t prefix = from->component ? 0 : check_own_id(L, clause->id);
    const pp_clause *first = pp_contract_find(clause->id);
    if (first)
        luaL_error(L, "%s is declared already, in %s", clause->id,
                   first->file ? first->file : "the contract");
    clause->component =
        must_have(L, from->component ? strdup(from->component) : strndup(clause->id, prefix));
    clause->file = from->component ? NULL : must_have(L, strdup(from->path));
    lua_getfield(L, -1, "text");
    clause->text = take_string(L, "text");

    const char *level = lua_getfield(L, -1, "level") == LUA_TSTRING ? lua_tostring(L, -1) : "";
    clause->must = strcmp(level, "must") == 0;
    if (!clause->must && strcmp(level, "should") != 0)
        luaL_error(L, "the level of %s must be \"must\" or \"should\"", clause->id);
    lua_pop(L, 1);
    read_list(L, "needs", &clause->needs);
    read_list(L, "reports", &clause->reports);
    return 0;
}

static void free_list(const char *const *list) {
    for (const char *const *item = list; item && *item; item++)
        free((void *)*item);
    free((void *)list);
}

static void free_clause(pp_clause *clause) {
    const char *texts[] = {clause->id, clause->component, clause->file, clause->text};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        free((void *)texts[i]);
    free_list(clause->needs);
    free_list(clause->reports);
}

static void stop_running(lua_State *L, lua_Debug *frame) {
    lua_getinfo(L, "S", frame);
    luaL_error(L, "%s runs for too long: it must be plain data", frame->source + 1);
}

static int read_file(lua_State *L) {
    const source *from = lua_touserdata(L, 1);
    if (luaL_loadfilex(L, from->path, "t") != LUA_OK)
        lua_error(L);
    lua_sethook(L, stop_running, LUA_MASKCOUNT, MOST_INSTRUCTIONS);
    lua_call(L, 0, 1);
    size_t count = lua_istable(L, -1) ? lua_rawlen(L, -1) : 0;
    if (!count || (!from->component && count_keys(L) != count))
        luaL_error(L, "%s must return a list of clauses", from->path);
    clauses = must_have(L, realloc(clauses, (clause_count + count) * sizeof *clauses));
    for (size_t i = 0; i < count; i++, clause_count++) {
        clauses[clause_count] = (pp_clause){0};
        lua_pushcfunction(L, read_clause);
        lua_pushvalue(L, 1);
        lua_rawgeti(L, 2, (lua_Integer)i + 1);
        if (lua_pcall(L, 2, 0, 0) != LUA_OK) {
            free_clause(&clauses[clause_count]);
            luaL_error(L, "%s: clause %d: %s", from->path, (int)i + 1, lua_tostring(L, -1));
        }
    }
    return 0;
}

static void keep_only(size_t count) {
    while (clause_count > count)
        free_clause(&clauses[--clause_count]);
}

/* The file has no library to call. Returns whether all of it was read, and otherwise keeps none. */
static bool read_source(source from) {
    size_t before = clause_count;
    lua_State *L = luaL_newstate();
    if (!L) {
        snprintf(problem, sizeof problem, "no memory for the contract");
        return false;
    }
    lua_pushcfunction(L, read_file);
    lua_pushlightuserdata(L, &from);
    bool whole = lua_pcall(L, 1, 0, 0) == LUA_OK;
    if (!whole) {
        snprintf(problem, sizeof problem, "%s", lua_tostring(L, -1));
        keep_only(before);
    }
    lua_close(L);
    return whole;
}

static bool read_component(const char *suite, const char *component) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/contract/%s.lua", suite, component);
    return read_source((source){path, component});
}

const char *pp_contract_load(const char *suite) {
    if (shipped_count)
        return NULL;
    bool whole = true;
    for (const pp_component *const *each = pp_components; *each && whole; each++)
        whole = read_component(suite, (*each)->name);
    if (!whole || !read_component(suite, "driver")) {
        keep_only(0);
        return problem;
    }
    shipped_count = clause_count;
    return NULL;
}

static bool has_read(const char *path) {
    for (size_t i = shipped_count; i < clause_count; i++)
        if (strcmp(clauses[i].file, path) == 0)
            return true;
    return false;
}

const char *pp_contract_include(const char *path) {
    char given[PATH_MAX], folder[PATH_MAX], file[PATH_MAX + sizeof "/" PP_OWN_CLAUSES_FILE];
    snprintf(given, sizeof given, "%s", path);
    if (!realpath(dirname(given), folder))
        return NULL; /* whoever reads the scenario says why */
    for (char *end = folder + strlen(folder); end; end = strrchr(folder, '/')) {
        *end = '\0';
        snprintf(file, sizeof file, "%s/" PP_OWN_CLAUSES_FILE, folder);
        if (access(file, F_OK) == 0 && !has_read(file) && !read_source((source){.path = file}))
            return problem;
    }
    return NULL;
}

void pp_contract_forget_own(void) {
    keep_only(shipped_count);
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
