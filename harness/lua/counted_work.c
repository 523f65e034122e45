/* t:work, by which a scenario compares costs without timing anything. */
#include "lua/binding.h"
#include "probe/schedule.h"

static int work(lua_State *L) {
    luaL_checktype(L, 2, LUA_TFUNCTION);
    pp_work before, after;
    bool counted = pp_schedule_work(&before);
    lua_call(L, 0, 0);
    if (!counted || !pp_schedule_work(&after)) {
        lua_pushnil(L);
        return 1;
    }
    lua_createtable(L, 0, 2);
    pp_field_set_integer(L, "steps", (lua_Integer)(after.steps - before.steps));
    pp_field_set_integer(L, "locks", (lua_Integer)(after.locks - before.locks));
    return 1;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"work", work, 1}))
