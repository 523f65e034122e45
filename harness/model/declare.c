/* pp.model and pp.import. */
#include "contract/contract.h"
#include "lua/binding.h"
#include "lua/source_file.h"
#include "lua/written_arguments.h"
#include "model/modules.h"
#include "model/performance.h"
#include "model/program_trials.h"
#include "trial/loaded_files.h"

#include <string.h>
#include <unistd.h>

/* Registry key of the table, by name, of the models that the file being imported has declared. */
static const char imported_key;

static int check_fields(lua_State *L) {
    const char *names[32] = {NULL};
    for (int i = 3; i <= lua_gettop(L) && i - 3 < (int)(sizeof names / sizeof *names) - 1; i++)
        names[i - 3] = luaL_checkstring(L, i);
    pp_fields_check(L, 1, luaL_checkstring(L, 2), names);
    return 0;
}

static int check_capability(lua_State *L) {
    pp_capability_check(L, 1);
    return 0;
}

static int check_bound(lua_State *L) {
    pp_bound_check(L, 1);
    return 0;
}

static int check_fault(lua_State *L) {
    pp_fault_kind_check(L, 1, "fault");
    return 0;
}

static int needs_of_clause(lua_State *L) {
    const char *const *needs = pp_contract_find(pp_clause_check(L, 1))->needs;
    lua_newtable(L);
    for (lua_Integer i = 0; needs[i]; i++) {
        lua_pushstring(L, needs[i]);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int is_binding(lua_State *L) {
    const pp_clause *clause = pp_contract_find(luaL_checkstring(L, 1));
    lua_pushboolean(L, !clause || clause->must);
    return 1;
}

static int open_native(lua_State *L) {
    static const luaL_Reg checks[] = {{"check_fields", check_fields},
                                      {"check_capability", check_capability},
                                      {"check_bound", check_bound},
                                      {"check_fault", check_fault},
                                      {"needs_of_clause", needs_of_clause},
                                      {"is_binding", is_binding},
                                      {0}};
    luaL_newlib(L, checks);
    luaL_setfuncs(L, pp_performance_functions, 0);
    pp_field_set_integer(L, "most_slots", PP_OUTCOME_GOALS);
    pp_field_set_integer(L, "longest_source", PP_FINDING_PROGRAM);
    pp_field_set_integer(L, "longest_token", PP_FINDING_REPLAY);
    return 1;
}

static int declare(lua_State *L) {
    pp_declare(L, &pp_program_generator);
    return 0;
}

static int declare_model(lua_State *L) {
    if (lua_type(L, 1) != LUA_TSTRING || !lua_istable(L, 2))
        pp_raise(L, "pp.model takes a name and a table of fields");
    pp_arguments_limit(L, "model", false, 2);
    pp_model_modules_install(L, open_native);
    pp_model_module_push(L, "spec", "declare");
    lua_pushvalue(L, 1);
    lua_pushvalue(L, 2);
    lua_pushcfunction(L, declare);
    if (lua_pcall(L, 3, 1, 0) != LUA_OK) {
        /* The place where the mistake was noticed is of no use to the model's author. */
        const char *message = luaL_tolstring(L, -1, NULL), *rest = strstr(message, ": ");
        pp_raise(L, "model '%s': %s", lua_tostring(L, 1),
                 rest && strstr(message, &PP_OWN_SOURCE[1]) == message ? rest + 2 : message);
    }
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &imported_key) == LUA_TTABLE) {
        lua_pushvalue(L, -2);
        lua_setfield(L, -2, lua_tostring(L, 1));
    }
    lua_pop(L, 1);
    return 1;
}

static const char *find_file(lua_State *L, const char *path) {
    if (*path == '/')
        return path;
    const char *beside = lua_pushfstring(L, "%s/%s", pp_current_run.folder, path);
    const char *shipped = lua_pushfstring(L, "%s/%s", pp_current_run.settings.suite, path);
    return access(beside, F_OK) != 0 && access(shipped, F_OK) == 0 ? shipped : beside;
}

static int import(lua_State *L) {
    pp_arguments_limit(L, "import", false, 2);
    const char *name = luaL_checkstring(L, 2), *path = find_file(L, luaL_checkstring(L, 1));
    const char *outer_folder = pp_current_run.folder;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &imported_key);
    int outer = lua_gettop(L), models = outer + 1;
    lua_newtable(L);
    const char *folder = lua_pushlstring(L, path, (size_t)(strrchr(path, '/') - path));
    pp_loaded_note(path);
    pp_clauses_include(L, path);
    pp_source_load(L, path);

    lua_pushvalue(L, models);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &imported_key);
    pp_current_run.folder = folder;
    bool muted = pp_declarations_mute(L, true);
    int status = lua_pcall(L, 0, 0, 0);
    pp_declarations_mute(L, muted);
    pp_current_run.folder = outer_folder;
    lua_pushvalue(L, outer);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &imported_key);

    if (status != LUA_OK)
        return lua_error(L);
    if (lua_getfield(L, models, name) == LUA_TNIL)
        pp_raise(L, "%s declares no model named '%s'", path, name);
    return 1;
}

static const luaL_Reg functions[] = {{"model", declare_model}, {"import", import}, {0}};

PP_LUA_EXTENSION(.functions = functions)
