/* A module's functions may hide in metatables and closures, so they cannot be wrapped. Instead a
 * hook sets the thread's owner at every call and return, by the function that runs next. */
#include "lua/c_module.h"

#include "lua/failure.h"
#include "lua/finalizers.h"
#include "lua/state.h"
#include "probe/fault.h"
#include "probe/module.h"
#include "probe/owner.h"

#include <dlfcn.h>

static pp_range harness_code, lua_code;
static atomic_bool any_loaded;
/* It runs once for each state, however many runs there are, so what it keeps is no leak. */
static _Thread_local lua_CFunction opener;

__attribute__((constructor)) static void find_own_code(void) {
    harness_code = pp_module_range((uintptr_t)pp_c_module_install);
    lua_code = pp_module_range((uintptr_t)lua_pushnil);
}

static bool is_of_module(lua_CFunction function) {
    return function && function != opener && !pp_range_holds(harness_code, (uintptr_t)function) &&
           !pp_range_holds(lua_code, (uintptr_t)function);
}

static lua_CFunction function_at(lua_State *L, int level) {
    lua_Debug frame;
    if (!lua_getstack(L, level, &frame))
        return NULL;
    lua_getinfo(L, "f", &frame);
    lua_CFunction function = lua_tocfunction(L, -1);
    lua_pop(L, 1);
    return function;
}

static void follow(lua_State *L, lua_Debug *event) {
    lua_CFunction next = function_at(L, event->event == LUA_HOOKRET);
    pp_owner_swap(PP_OWNER_HARNESS);
    if (next == pp_failure_handle && pp_fault_refusals() && is_of_module(function_at(L, 1)))
        pp_failure_now(L, PP_FINDING_INCONCLUSIVE, NULL,
                       "a C module answered the fault with a Lua error, which ended the scenario "
                       "before the leak check: call the module through pcall");
    if (!is_of_module(next))
        return;
    pp_finalizers_expect(L);
    pp_owner_swap(PP_OWNER_OWN_API);
}

static void watch(lua_State *L) {
    pp_state_keep_off_account(L);
    lua_sethook(L, follow, LUA_MASKCALL | LUA_MASKRET, 0);
}

/* Lua would unload it with this state, and whatever it keeps for the process would be lost. */
static void keep_loaded(lua_CFunction function) {
    pp_module module;
    void *library = pp_module_find((uintptr_t)function, &module)
                        ? dlopen(module.path, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE)
                        : NULL;
    if (library)
        dlclose(library);
}

/* Upvalues: Lua's own function, which returns one of a module, and whether that opens the module.
 */
static int load_and_watch(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    lua_CFunction function = lua_gettop(L) ? lua_tocfunction(L, 1) : NULL;
    if (!function)
        return lua_gettop(L);
    opener = lua_toboolean(L, lua_upvalueindex(2)) ? function : NULL;
    keep_loaded(function);
    any_loaded = true;
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    watch(lua_tothread(L, -1));
    watch(L);
    lua_pop(L, 1);
    return lua_gettop(L);
}

static void wrap(lua_State *L, bool opens) {
    lua_pushboolean(L, opens);
    lua_pushcclosure(L, load_and_watch, 2);
}

void pp_c_module_install(lua_State *L) {
    const lua_Integer first_c_searcher = 3, last_c_searcher = 4;
    lua_getglobal(L, "package");
    lua_getfield(L, -1, "loadlib");
    wrap(L, false);
    lua_setfield(L, -2, "loadlib");
    lua_getfield(L, -1, "searchers");
    for (lua_Integer i = first_c_searcher; i <= last_c_searcher; i++) {
        lua_rawgeti(L, -1, i);
        wrap(L, true);
        lua_rawseti(L, -2, i);
    }
    lua_pop(L, 2);
}

void pp_c_module_expect(lua_State *L) {
    if (atomic_load_explicit(&any_loaded, memory_order_relaxed))
        watch(L);
}

void pp_c_module_forget(void) {
    any_loaded = false;
}
