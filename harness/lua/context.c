#include "lua/context.h"

#include "contract/contract.h"
#include "loader/loader.h"
#include "lua/capability.h"
#include "lua/current_run.h"
#include "lua/extension.h"
#include "lua/failure.h"
#include "lua/fields.h"
#include "lua/handle_value.h"
#include "lua/show.h"
#include "text/suggest.h"

#include <string.h>

typedef struct context {
    pp_handle handle;
    const char *clause;
} context;

static pp_handle_type context_type = {.name = "test context", .kind = "t"};

static const pp_method *gather_methods(lua_State *L) {
    size_t count = 0;
    for (const pp_extension *each = pp_extensions(); each; each = each->next)
        for (const pp_method *method = each->methods; method && method->name; method++)
            count++;
    pp_method *methods = pp_handle_memory(L, count + 1, sizeof *methods), *slot = methods;
    for (const pp_extension *each = pp_extensions(); each; each = each->next)
        for (const pp_method *method = each->methods; method && method->name; method++)
            *slot++ = *method;
    return methods;
}

void pp_context_push(lua_State *L) {
    if (!context_type.methods)
        context_type.methods = gather_methods(L);
    pp_handle_new(L, &context_type, sizeof(context));
}

const char *pp_context_clause(lua_State *L, int index) {
    return ((const context *)pp_handle_check(L, index, &context_type))->clause;
}

const char *pp_clause_check(lua_State *L, int index) {
    pp_suggestion suggestion = {.wrong = luaL_checkstring(L, index)};
    const pp_clause *clause = pp_contract_find(suggestion.wrong);
    if (clause)
        return clause->id;
    size_t count;
    const pp_clause *clauses = pp_contract_clauses(&count);
    bool has_known_prefix = false;
    for (size_t i = 0; i < count; i++) {
        pp_suggestion_offer(&suggestion, clauses[i].id);
        has_known_prefix |=
            strncmp(clauses[i].id, suggestion.wrong, strcspn(clauses[i].id, ".") + 1) == 0;
    }
    if (!has_known_prefix && suggestion.distance > 2)
        pp_raise(L,
                 "unknown clause '%s': declare a clause of your own in " PP_OWN_CLAUSES_FILE
                 ", in the scenario's folder or one above it",
                 suggestion.wrong);
    pp_raise_unknown(L, "clause", suggestion.wrong, suggestion.nearest);
}

void pp_clauses_include(lua_State *L, const char *path) {
    const char *problem = pp_contract_include(path);
    if (problem)
        pp_raise(L, "%s", problem);
}

pp_fault_kind pp_fault_kind_check(lua_State *L, int index, const char *what) {
    const char *names[PP_FAULT_COUNT + 1] = {NULL};
    for (pp_fault_kind kind = 0; kind < PP_FAULT_COUNT; kind++)
        names[kind] = pp_fault_name(kind);
    return (pp_fault_kind)pp_check_choice(L, index, what, names);
}

static int charge_to_clause(lua_State *L) {
    const char *clause = pp_clause_check(L, 2);
    ((context *)pp_handle_new(L, &context_type, sizeof(context)))->clause = clause;
    return 1;
}

static int has(lua_State *L) {
    lua_pushboolean(L, pp_capability_holds(pp_capability_check(L, 2)));
    return 1;
}

static int need(lua_State *L) {
    pp_capability_require(pp_capability_check(L, 2));
    return 0;
}

static int bound(lua_State *L) {
    uint64_t value;
    if (pp_loader_bound(pp_bound_check(L, 2), &value))
        lua_pushinteger(L, value > LUA_MAXINTEGER ? LUA_MAXINTEGER : (lua_Integer)value);
    else
        lua_pushnil(L);
    return 1;
}

static int skip(lua_State *L) {
    luaL_checkstring(L, 2);
    pp_skip("%s", pp_show_text(L, 2));
}

static int size(lua_State *L) {
    static const char *const names[] = {"quick", "nightly", "controlled", NULL};
    pp_fields_check(L, 2, "size", names);
    if (!pp_field_push(L, 2, "quick", LUA_TNONE))
        pp_raise(L, "t:size needs at least a 'quick' size");
    if (pp_run_controlled())
        pp_field_push(L, 2, "controlled", LUA_TNONE);
    else if (pp_current_run.settings.profile == PP_PROFILE_NIGHTLY)
        pp_field_push(L, 2, "nightly", LUA_TNONE);
    return 1;
}

static int now(lua_State *L) {
    lua_pushnumber(L, pp_run_now());
    return 1;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"clause", charge_to_clause, 1}, {"has", has, 1},
                                       {"need", need, 1}, {"bound", bound, 1}, {"skip", skip, 1},
                                       {"size", size, 1}, {"now", now, 0}))
