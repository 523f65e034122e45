#include "lua/script.h"

#include "contract/component.h"
#include "contract/contract.h"
#include "loader/own_api.h"
#include "lua/binding.h"
#include "lua/c_module.h"
#include "lua/finalizers.h"
#include "lua/matrix.h"
#include "lua/show.h"
#include "lua/source_file.h"
#include "lua/state.h"
#include "lua/state_pool.h"
#include "text/name_hash.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* As many as a small scenario's threads use at once. */
enum {
    STATES_IN_STOCK = 6
};

struct pp_script {
    lua_State *L;
    pp_run run;
    const char *path;
    char *folder;
    size_t case_count;
    size_t current; /* the case that is being described or run */
    const pp_scenario *scenario;
    const pp_generator *generator; /* of the case that is being run */
};

static int load(lua_State *L) {
    pp_script *script = lua_touserdata(L, 1);
    pp_state_seed(L, script->run.settings.seed, 0);
    pp_declarations_open(L);
    pp_clauses_include(L, script->path);
    pp_source_load(L, script->path);
    lua_call(L, 0, 0);
    pp_finalizers_collect(L);
    script->case_count = pp_declarations_close(L);
    if (script->case_count == 0)
        pp_raise(L, "%s declares no scenario: call pp.scenario(name, { run = function(t) end })",
                 script->path);
    /* Makes the type of `t` once, rather than in each case's process. */
    if (script->case_count > 1)
        pp_context_push(L);
    return 0;
}

static int describe_error(lua_State *L) {
    pp_show_text(L, 1);
    return 1;
}

/* Returns null, or what went wrong. */
static char *run_top_level(pp_script *script) {
    lua_State *L = script->L;
    lua_pushcfunction(L, describe_error);
    lua_pushcfunction(L, load);
    lua_pushlightuserdata(L, script);
    int status = lua_pcall(L, 1, 0, -3);
    char *error = NULL;
    if (status == LUA_ERRMEM) {
        if (asprintf(&error, "%s used more than the limit of %d MiB of Lua memory as it loaded",
                     script->path, PP_STATE_MEMORY_MIB) < 0)
            abort();
    } else if (status != LUA_OK && !(error = strdup(lua_tostring(L, -1)))) {
        abort();
    }
    lua_settop(L, 0);
    return error;
}

void pp_script_prepare(void) {
    pp_state_stock(1);
}

pp_script *pp_script_load(const char *path, const pp_script_settings *settings, char **error) {
    /* A case may end at any moment, and what it wrote until then belongs in its report. */
    setvbuf(stdout, NULL, _IONBF, 0);
    pp_finding_set_locator(pp_failure_locate);
    pp_script *script = calloc(1, sizeof *script);
    if (!script || !(script->folder = strdup(path)))
        abort();
    pp_c_module_forget();
    pp_contract_forget_own();
    script->L = pp_state_borrow();
    script->path = path;
    script->run = (pp_run){.settings = *settings, .folder = dirname(script->folder)};
    pp_current_run = script->run;
    if ((*error = run_top_level(script))) {
        pp_script_free(script);
        return NULL;
    }
    return script;
}

void pp_script_free(pp_script *script) {
    pp_finalizers_close_quietly(script->L);
    free(script->folder);
    free(script);
}

size_t pp_script_case_count(const pp_script *script) {
    return script->case_count;
}

static int push_case(lua_State *L) {
    pp_script *script = lua_touserdata(L, 1);
    script->scenario = pp_declared_case(L, script->current);
    return 3;
}

pp_script_case pp_script_describe(pp_script *script, size_t index) {
    lua_State *L = script->L;
    script->current = index;
    lua_settop(L, 0);
    lua_pushcfunction(L, push_case);
    lua_pushlightuserdata(L, script);
    lua_call(L, 1, 3);
    pp_script_case description = script->scenario->description;
    description.name = lua_tolstring(L, -1, &description.name_length);
    return description;
}

/* Reads the parameters that pp_script_describe left on the stack. */
static const pp_driver_api *api_of_case(lua_State *L) {
    lua_getfield(L, 2, "api");
    return pp_driver_api_named(lua_tostring(L, -1));
}

/* Does once what each of a case's many trials would otherwise do again. */
static void prepare_trials(const pp_script *script) {
    pp_state_rest(script->L);
    pp_state_stock(STATES_IN_STOCK);
    /* Asking loads the driver. A real one does not survive a fork. */
    if (pp_current_run.api && !pp_current_run.settings.system_driver)
        pp_capability_holds(pp_current_run.api->capability);
}

static bool open_backend(void *context, bool instrumented) {
    const pp_script *script = context;
    const char *problem = pp_loader_open(instrumented);
    if (problem)
        pp_slip(NULL, "%s", problem);
    for (const char *const *need = script->scenario->description.needs; *need; need++)
        pp_capability_require(*need);
    if (pp_current_run.api)
        pp_capability_require(pp_current_run.api->capability);
    for (const pp_component *const *each = pp_components; *each; each++)
        if ((*each)->shared_workers && pp_loader_has((*each)->shared_workers))
            return true;
    return pp_own_api_get()->shares_workers;
}

static int call_scenario(lua_State *L) {
    push_case(L);
    size_t length;
    const char *name = lua_tolstring(L, -1, &length);
    /* Cases of one run draw different random numbers, whichever of them are selected. */
    pp_state_seed(L, pp_current_run.settings.seed, pp_name_hash(name, length));
    lua_pop(L, 1);
    pp_context_push(L);
    lua_insert(L, -2);
    lua_call(L, 2, 0);
    return 0;
}

static int close_handles(lua_State *L) {
    pp_handle_close_all(L);
    return 0;
}

/* A body may change its file's locals, and must not meet those changes when it is run again. */
static void reload(void *context) {
    pp_script *script = context;
    if (script->generator && pp_current_run.repetition == 0)
        script->L = pp_state_borrow();
    if (script->generator || pp_current_run.repetition == 0)
        return;
    size_t case_count = script->case_count;
    pp_state_free(script->L);
    script->L = pp_state_make();
    const char *error = run_top_level(script);
    if (error || script->case_count != case_count)
        pp_slip(NULL, "the file was loaded again, to repeat the body: %s",
                error ? error : "it now declares other cases");
}

static void forget(void *context) {
    reload(context);
    pp_current_run.repetition = 0;
}

static void run_body(void *context) {
    pp_script *script = context;
    for (const pp_extension *extension = pp_extensions(); extension; extension = extension->next)
        if (extension->begin)
            extension->begin();
    pp_failure_protect(script->L, script->generator ? script->generator->body : call_scenario,
                       script);
    /* The finalizers that are left run now, while the handles that they may use are open. */
    if (pp_finalizers_used(script->L)) {
        pp_state_free(script->L);
        script->L = pp_state_borrow();
    }
    pp_failure_protect(script->L, close_handles, NULL);
    for (const pp_extension *extension = pp_extensions(); extension; extension = extension->next)
        if (extension->end)
            extension->end();
    pp_current_run.repetition++;
}

static void search(void *context, struct pp_trial *trial) {
    const pp_script *script = context;
    script->generator->search(script->L, trial, script->path);
}

void pp_script_run(pp_script *script, size_t index, pp_case_plan plan, pp_outcome *outcome) {
    pp_script_describe(script, index);
    pp_current_run = script->run;
    pp_current_run.settings.seed = plan.seed;
    pp_current_run.api = api_of_case(script->L);
    pp_current_run.outcome = outcome;

    plan.open = open_backend;
    plan.body = run_body;
    plan.refresh = reload;
    plan.forget = forget;
    plan.context = script;
    script->generator = script->scenario->generator;
    plan.search = script->generator ? search : NULL;
    /* A scenario of a clause of its own answers to that for its leaks too. */
    const char *first = script->scenario->description.covers[0];
    bool is_own = first && pp_contract_find(first)->file;
    for (const pp_component *const *each = pp_components; *each && !is_own; each++)
        plan.leak_clauses[(*each)->owner] = (*each)->leak_clause;
    plan.profile = script->run.settings.profile;
    plan.sweeps = script->scenario->sweeps;
    plan.no_sweep = script->run.settings.no_sweep;
    plan.explore = script->scenario->explore;
    plan.schedules = script->scenario->schedules;
    /* A real driver's threads block in the kernel, where the scheduler cannot see. */
    if (script->run.settings.system_driver && pp_current_run.api)
        plan.no_scheduler = true;
    if (plan.explore || plan.sweeps || plan.search)
        prepare_trials(script);
    pp_case_run(&plan, outcome);
}
