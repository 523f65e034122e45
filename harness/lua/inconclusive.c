/* t:inconclusive, by which a scenario says that this run is too little to go by. */
#include "lua/current_run.h"
#include "lua/extension.h"
#include "lua/show.h"

#include <lauxlib.h>

static int inconclusive(lua_State *L) {
    luaL_checkstring(L, 2);
    pp_outcome_doubt(pp_current_run.outcome, "%s", pp_show_text(L, 2));
    return 0;
}

static const pp_method methods[] = {{"inconclusive", inconclusive, 1}, {0}};

PP_LUA_EXTENSION(.methods = methods)
