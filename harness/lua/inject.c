/* t:inject: fails a call of the backend's from a chosen point in a scenario. */
#include "lua/binding.h"
#include "probe/fault.h"

static uint64_t earlier; /* faults that struck before this run of the body */

static int inject(lua_State *L) {
    pp_fault_kind kind = pp_fault_kind_check(L, 2, "fault");
    lua_Integer call = pp_check_range(L, 3, 1, LUA_MAXINTEGER);
    if (!lua_isnoneornil(L, 4))
        luaL_checktype(L, 4, LUA_TBOOLEAN);
    if (pp_fault_sweeping())
        pp_slip(L, "t:inject and `sweep` cannot be used in one scenario");
    if (pp_current_run.settings.no_sweep)
        pp_skip("--no-sweep turns off t:inject");
    if (kind == PP_FAULT_MALLOC)
        pp_capability_require("heap_ledger");
    pp_fault_inject(kind, (uint64_t)call, lua_toboolean(L, 4));
    return 0;
}

static int injected(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)(pp_fault_fired() - earlier));
    return 1;
}

static void begin(void) {
    if (pp_fault_fired() != earlier)
        earlier = pp_fault_fired();
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"inject", inject, 3}, {"injected", injected, 0}),
                 .begin = begin)
