#include "drivers/lua/simulator.h"

#include "drivers/apis.h"
#include "drivers/lua/driver_objects.h"
#include "drivers/model/call_kind.h"
#include "drivers/model/simulator.h"
#include "text/suggest.h"

#include <string.h>

static const struct {
    const char *count, *peak, *limit;
    pp_resource resource;
} objects[] = {
    {"streams", "peak_streams", "max_streams", PP_RESOURCE_STREAM},
    {"event_pools", "peak_event_pools", "max_event_pools", PP_RESOURCE_EVENT_POOL},
    {"events", "peak_events", "max_events", PP_RESOURCE_EVENT},
};

/* So that the clock, in nanoseconds too, stays far from the end of an integer. */
#define LONGEST_SPAN ((lua_Integer)1 << 40)

static bool has_refitted;

static int hardware(lua_State *L) {
    static const char *const names[] = {
        [PP_TRAIT_DEVICES] = "devices",           [PP_TRAIT_PRIORITIES] = "priorities",
        [PP_TRAIT_CLOCK_BITS] = "clock_bits",     [PP_TRAIT_TICK] = "tick",
        [PP_TRAIT_QUEUE_GROUPS] = "queue_groups", [PP_TRAIT_COMPUTE_GROUPS] = "compute_groups",
        [PP_TRAIT_OLD_VERSION] = "old_version",   NULL};
    static const struct {
        lua_Integer least, most;
    } ranges[] = {[PP_TRAIT_DEVICES] = {1, PP_SIMULATOR_MOST_DEVICES},
                  [PP_TRAIT_PRIORITIES] = {1, 16},
                  [PP_TRAIT_CLOCK_BITS] = {16, 64},
                  [PP_TRAIT_TICK] = {1, 10000},
                  [PP_TRAIT_QUEUE_GROUPS] = {1, 8},
                  [PP_TRAIT_COMPUTE_GROUPS] = {1, 255},
                  [PP_TRAIT_OLD_VERSION] = {0, 5}};
    lua_settop(L, 2);
    pp_fields_check(L, 2, "hardware trait", names);
    const pp_driver_face *face = pp_driver_face_get(L);
    lua_createtable(L, 0, PP_TRAIT_COUNT);
    for (pp_simulator_trait trait = 0; trait < PP_TRAIT_COUNT; trait++) {
        lua_Integer wanted =
            pp_field_integer(L, 2, names[trait], 0, ranges[trait].least, ranges[trait].most);
        pp_field_set_integer(L, names[trait], pp_simulator_refit(trait, (uint32_t)wanted));
        if (trait == PP_TRAIT_DEVICES && wanted) {
            has_refitted = true;
            face->recount();
        }
    }
    return 1;
}

void pp_driver_restore_simulator(void) {
    pp_simulator_restore();
    if (has_refitted)
        pp_driver_face_of(pp_current_run.api)->recount();
    has_refitted = false;
}

static void set_clock(lua_State *L) {
    if (pp_field_push(L, 2, "clock", LUA_TNONE) &&
        !pp_simulator_start_clock(
            (uint64_t)pp_field_integer(L, 2, "clock", 0, LUA_MININTEGER, LUA_MAXINTEGER)))
        pp_raise(L, "'clock' must be set before the first command; after that, use advance");
    lua_Integer pace = pp_field_integer(L, 2, "command_ticks", -1, 0, LONGEST_SPAN);
    if (pace >= 0)
        pp_simulator_pace((uint64_t)pace);
}

static void set_completion(lua_State *L) {
    if (lua_type(L, -1) == LUA_TNUMBER)
        pp_simulator_lag((uint64_t)pp_field_integer(L, 2, "completion", 0, 0, LUA_MAXINTEGER));
    else if (pp_field_choice(L, 2, "completion", 0, (const char *[]){"immediate", "chosen", NULL}))
        pp_simulator_choose(pp_current_run.settings.seed);
    else
        pp_simulator_lag(0);
}

static int set(lua_State *L) {
    luaL_checktype(L, 2, LUA_TTABLE);
    pp_fields_check(L, 2, "simulator setting",
                    (const char *const[]){"completion", "reuse_handles", "max_streams",
                                          "max_event_pools", "max_events", "clock", "command_ticks",
                                          NULL});
    set_clock(L);
    if (pp_field_push(L, 2, "completion", LUA_TNONE))
        set_completion(L);
    if (pp_field_push(L, 2, "reuse_handles", LUA_TBOOLEAN))
        pp_simulator_reuse_handles(lua_toboolean(L, -1));
    for (size_t index = 0; index < sizeof objects / sizeof *objects; index++) {
        lua_Integer room = pp_field_integer(L, 2, objects[index].limit, -1, 0, LUA_MAXINTEGER);
        if (room >= 0)
            pp_simulator_limit(objects[index].resource, (uint64_t)room);
    }
    return 0;
}

static void resume(void *gate) {
    (void)gate;
    pp_simulator_resume();
}

static int pause_all(lua_State *L) {
    static char some_gate;
    *pp_driver_push_hold(L, resume) = &some_gate;
    pp_simulator_pause();
    return 1;
}

static uint64_t optional_count(lua_State *L) {
    return lua_isnoneornil(L, 2) ? 1 : (uint64_t)pp_check_range(L, 2, 0, LUA_MAXINTEGER);
}

static int step(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)pp_simulator_step(optional_count(L)));
    return 1;
}

static int hold_next(lua_State *L) {
    void **gate = pp_driver_push_hold(L, pp_simulator_release);
    *gate = pp_simulator_hold_next();
    if (!*gate)
        pp_raise(L, "an earlier hold_next has not met its command yet");
    return 1;
}

static const char *check_call(lua_State *L, int index) {
    pp_suggestion sought = {.wrong = luaL_checkstring(L, index)};
    for (const char *const *kind = pp_call_kind_names; *kind; kind++) {
        if (strcmp(*kind, sought.wrong) == 0)
            return *kind;
        pp_suggestion_offer(&sought, *kind);
    }
    for (const pp_driver_api *const *api = pp_driver_apis; *api; api++) {
        for (const char *const *name = (*api)->function_names; name && *name; name++) {
            if (pp_call_names_match(*name, sought.wrong))
                return *name;
            pp_suggestion_offer(&sought, *name);
        }
    }
    pp_raise_unknown(L, "driver call", sought.wrong, sought.nearest);
}

static int fail(lua_State *L) {
    const char *call = check_call(L, 2);
    pp_fields_check(L, 3, "failure option",
                    (const char *const[]){"after", "times", "at_once", NULL});
    lua_Integer after = pp_field_integer(L, 3, "after", 0, 0, LUA_MAXINTEGER);
    lua_Integer times = pp_field_integer(L, 3, "times", 1, 0, LUA_MAXINTEGER);
    bool at_once = pp_field_boolean(L, 3, "at_once", false);
    pp_simulator_fail(call, (uint64_t)after, (uint64_t)times, at_once);
    return 0;
}

static int calls(lua_State *L) {
    const char *call = lua_isnoneornil(L, 2) ? NULL : check_call(L, 2);
    lua_pushinteger(L, (lua_Integer)pp_simulator_calls(call));
    return 1;
}

static int break_stream(lua_State *L) {
    uintptr_t stream = (uintptr_t)luaL_checkinteger(L, 2);
    if (!pp_simulator_break_stream(stream))
        pp_fail(NULL, "stream %p is not alive", (void *)stream);
    return 0;
}

static int stop_device(lua_State *L) {
    pp_driver_face_get(L);
    if (!pp_current_run.api->stream_pool.options.level_zero)
        pp_raise(L, "only a Level Zero device can be stopped");
    int device = pp_driver_check_device(L, 2);
    int how = luaL_checkoption(L, 3, NULL, (const char *const[]){"hung", "resetting", NULL});
    pp_simulator_stop_device(device, how == 0);
    return 0;
}

static int signalled(lua_State *L) {
    lua_pushboolean(L, pp_simulator_signalled((uintptr_t)luaL_checkinteger(L, 2)));
    return 1;
}

static int shut_down(lua_State *L) {
    (void)L;
    pp_simulator_shut_down();
    return 0;
}

static int counts(lua_State *L) {
    pp_simulator_counts now = pp_simulator_count();
    lua_createtable(L, 0, 12);
    for (size_t index = 0; index < sizeof objects / sizeof *objects; index++) {
        pp_field_set_integer(L, objects[index].count,
                             (lua_Integer)now.live[objects[index].resource]);
        pp_field_set_integer(L, objects[index].peak,
                             (lua_Integer)now.peak[objects[index].resource]);
    }
    pp_field_set_integer(L, "submitted", (lua_Integer)now.submitted);
    pp_field_set_integer(L, "pending", (lua_Integer)now.pending);
    pp_field_set_integer(L, "kernels_run", (lua_Integer)now.kernels_run);
    pp_field_set_integer(L, "blocked", (lua_Integer)now.blocked);
    pp_field_set_integer(L, "failed", (lua_Integer)now.failed);
    pp_field_set_integer(L, "late_calls", (lua_Integer)now.late_calls);
    return 1;
}

static int await_blocked(lua_State *L) {
    pp_simulator_await_blocked(optional_count(L));
    return 0;
}

static int history(lua_State *L) {
    lua_newtable(L);
    pp_simulator_completion completion;
    for (size_t index = 0; pp_simulator_history(index, &completion); index++) {
        lua_createtable(L, 0, 4);
        pp_field_set_integer(L, "command", (lua_Integer)completion.command);
        pp_field_set_integer(L, "stream", (lua_Integer)completion.stream);
        pp_field_set_integer(L, "device", completion.device);
        lua_pushstring(L, completion.kind);
        lua_setfield(L, -2, "kind");
        lua_rawseti(L, -2, (lua_Integer)index + 1);
    }
    return 1;
}

static int read_clock(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)pp_simulator_advance(0));
    return 1;
}

static int advance(lua_State *L) {
    pp_simulator_advance((uint64_t)pp_check_range(L, 2, 0, LONGEST_SPAN));
    return 0;
}

static int command(lua_State *L) {
    lua_Integer number = pp_check_range(L, 2, 1, LUA_MAXINTEGER);
    pp_simulator_command found;
    if (!pp_simulator_describe((uint64_t)number, &found))
        pp_raise(L, "command %lld is not among this run's latest %d", number, PP_SIMULATOR_HISTORY);
    lua_createtable(L, 0, 7);
    lua_pushstring(L, found.kind);
    lua_setfield(L, -2, "kind");
    pp_field_set_integer(L, "stream", (lua_Integer)found.stream);
    pp_field_set_integer(L, "device", found.device);
    pp_field_set_boolean(L, "dropped", found.dropped);
    if (found.started)
        pp_field_set_integer(L, "started", (lua_Integer)found.started);
    if (found.ended) {
        pp_field_set_integer(L, "ended", (lua_Integer)found.ended);
        pp_field_set_integer(L, "time", (lua_Integer)found.time);
    }
    return 1;
}

static const pp_handle_type simulator_type = {
    .name = "simulator",
    .methods = PP_METHODS(
        {"set", set, 1}, {"pause", pause_all, 0}, {"step", step, 1}, {"hold_next", hold_next, 0},
        {"fail", fail, 2}, {"break_stream", break_stream, 1}, {"shut_down", shut_down, 0},
        {"stop_device", stop_device, 2}, {"signalled", signalled, 1}, {"calls", calls, 1},
        {"counts", counts, 0}, {"await_blocked", await_blocked, 1}, {"history", history, 0},
        {"command", command, 1}, {"hardware", hardware, 1}, {"clock", read_clock, 0},
        {"advance", advance, 1}),
};

static int new_simulator(lua_State *L) {
    pp_capability_require("simulator");
    pp_handle_new(L, &simulator_type, sizeof(pp_handle));
    return 1;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"simulator", new_simulator, 0}))
