#include "lua/state_pool.h"

#include "lua/c_module.h"
#include "lua/coroutine.h"
#include "lua/declaration.h"
#include "lua/extension.h"
#include "lua/failure.h"
#include "lua/finalizers.h"
#include "lua/key_order.h"
#include "lua/source_file.h"
#include "lua/state.h"
#include "probe/lock.h"

#include <lauxlib.h>
#include <pthread.h>

static pp_lock spares_lock;
static lua_State *spares;

static lua_State **next_spare(lua_State *L) {
    return lua_getextraspace(L);
}

static int refuse_exit(lua_State *L) {
    pp_slip(L, "os.exit cannot end a scenario: return from it, or call t:skip or t:fail");
}

static int open_poolproof(lua_State *L) {
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, pp_declare_scenario);
    lua_setfield(L, -2, "scenario");
    for (const pp_extension *each = pp_extensions(); each; each = each->next)
        if (each->functions)
            luaL_setfuncs(L, each->functions, 0);
    return 1;
}

static int furnish(lua_State *L) {
    luaL_requiref(L, "poolproof", open_poolproof, false);
    lua_getglobal(L, "os");
    lua_pushcfunction(L, refuse_exit);
    lua_setfield(L, -2, "exit");
    pp_coroutine_install(L);
    pp_finalizers_install(L);
    pp_key_order_install(L);
    pp_c_module_install(L);
    pp_source_install(L);
    return 0;
}

static void lock_spares(void) {
    pp_lock_acquire(&spares_lock);
}

static void unlock_spares(void) {
    pp_lock_release(&spares_lock);
}

/* A scenario may fork while another thread borrows a state. */
__attribute__((constructor)) static void guard_fork(void) {
    pthread_atfork(lock_spares, unlock_spares, unlock_spares);
}

lua_State *pp_state_make(void) {
    lua_State *L = pp_state_new(furnish);
    if (!L)
        pp_slip(NULL, "no memory for another Lua state");
    return L;
}

lua_State *pp_state_borrow(void) {
    lock_spares();
    lua_State *spare = spares;
    if (spare)
        spares = *next_spare(spare);
    unlock_spares();
    lua_State *L = spare ? spare : pp_state_make();
    pp_c_module_expect(L);
    return L;
}

void pp_state_return(lua_State *L) {
    if (pp_finalizers_used(L)) {
        pp_state_free(L);
        return;
    }
    lock_spares();
    *next_spare(L) = spares;
    spares = L;
    unlock_spares();
}

void pp_state_stock(unsigned count) {
    for (lua_State *spare = spares; spare && count > 0; spare = *next_spare(spare))
        count--;
    for (lua_State *L; count > 0 && (L = pp_state_new(furnish)); count--) {
        pp_state_rest(L);
        pp_state_return(L);
    }
}
