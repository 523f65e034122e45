/* What the ledger shows a scenario: counts of live resources, and the plateau check. */
#include "lua/binding.h"
#include "probe/ledger.h"

#include <stdio.h>
#include <string.h>

enum {
    BYTES = PP_RESOURCE_COUNT,
    ROUNDS = 10
};

static const char *const resource_names[] = {
    [PP_RESOURCE_BLOCK] = "blocks",
    [PP_RESOURCE_THREAD] = "threads",
    [PP_RESOURCE_DESCRIPTOR] = "descriptors",
    [PP_RESOURCE_THREAD_KEY] = "thread_keys",
    [PP_RESOURCE_MAPPING] = "mappings",
    [PP_RESOURCE_CONTEXT] = "contexts",
    [PP_RESOURCE_STREAM] = "streams",
    [PP_RESOURCE_EVENT_POOL] = "event_pools",
    [PP_RESOURCE_EVENT] = "events",
    [PP_RESOURCE_DEVICE_OBJECT] = "device_objects",
    [BYTES] = "bytes",
    NULL,
};

static pp_resource counted_as(int measure) {
    return measure == BYTES ? PP_RESOURCE_BLOCK : (pp_resource)measure;
}

static int check_measure(lua_State *L) {
    int measure = pp_check_choice(L, 2, "resource", resource_names);
    if (!pp_ledger_counts(counted_as(measure)))
        pp_capability_require("heap_ledger");
    return measure;
}

static pp_ledger_count read_measure(int measure) {
    pp_ledger_count count = pp_ledger_read(counted_as(measure));
    if (measure == BYTES)
        count.live = count.peak = count.bytes;
    return count;
}

static int live(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)read_measure(check_measure(L)).live);
    return 1;
}

static pp_ledger_count read_history(lua_State *L) {
    int measure = check_measure(L);
    luaL_argcheck(L, measure != BYTES, 2, "only live bytes are counted");
    return read_measure(measure);
}

static int peak(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)read_history(L).peak);
    return 1;
}

static int made(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)read_history(L).made);
    return 1;
}

/* Reports plot the plain run's series only. */
static void publish(const pp_series *series) {
    pp_outcome *outcome = pp_current_run.outcome;
    if (!pp_run_controlled() && pp_current_run.repetition == 0 &&
        outcome->series_count < PP_OUTCOME_SERIES)
        outcome->series[outcome->series_count++] = *series;
}

static _Noreturn void report_growth(lua_State *L, int measure, const pp_series *series) {
    const char *text = lua_pushfstring(L, "live %s grew from %I after %I operations to %I after %I",
                                       series->name, (lua_Integer)series->points[0].live,
                                       (lua_Integer)series->points[0].operations,
                                       (lua_Integer)series->points[ROUNDS - 1].live,
                                       (lua_Integer)series->points[ROUNDS - 1].operations);
    pp_failure_begin(L, PP_FINDING_LEAK, pp_context_clause(L, 1), text);
    pp_ledger_note_makers(counted_as(measure));
    pp_failure_end(L);
}

static uint64_t read_slack(lua_State *L) {
    return lua_isnil(L, 5) ? 0 : (uint64_t)pp_check_range(L, 5, 0, LUA_MAXINTEGER);
}

static int plateau(lua_State *L) {
    int measure = check_measure(L);
    lua_Integer operations = pp_check_range(L, 3, 1, LUA_MAXINTEGER / ROUNDS);
    luaL_checktype(L, 4, LUA_TFUNCTION);
    lua_settop(L, 5);
    if (!lua_isfunction(L, 5))
        read_slack(L);
    pp_series series = {.length = ROUNDS};
    snprintf(series.name, sizeof series.name, "%s", resource_names[measure]);
    uint64_t allowed = 0;
    pp_ledger_reset_peaks();
    for (int round = 0; round < ROUNDS; round++) {
        lua_pushvalue(L, 4);
        lua_pushinteger(L, operations);
        lua_call(L, 1, 0);
        pp_ledger_count count = read_measure(measure);
        series.points[round].operations = (uint64_t)(operations * (round + 1));
        series.points[round].live = count.live;
        /* The peak, because a library that reclaims in batches may be anywhere in its cycle. */
        if (round == 0)
            allowed = count.peak;
    }
    if (lua_isfunction(L, 5))
        lua_call(L, 0, 1);
    allowed += read_slack(L);
    publish(&series);
    if (series.points[ROUNDS - 1].live > allowed)
        report_growth(L, measure, &series);
    return 0;
}

static const char *lacks(const char *capability) {
    (void)capability;
    return pp_ledger_counts(PP_RESOURCE_BLOCK) ? NULL : "it is off in sanitizer builds";
}

static const char *const capabilities[] = {"heap_ledger", NULL};

PP_LUA_EXTENSION(.methods = PP_METHODS({"live", live, 1}, {"peak", peak, 1}, {"made", made, 1},
                                       {"plateau", plateau, 4}),
                 .capabilities = capabilities, .lacks = lacks, .begin = pp_ledger_reset_peaks)
