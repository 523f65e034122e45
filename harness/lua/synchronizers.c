/* Counters, gates and barriers: how a scenario's threads tell each other things. Each is also a
 * native body. */
#include "lua/binding.h"
#include "lua/waitable.h"

enum {
    LONGEST_WAIT = 7 * 24 * 3600
};

typedef struct synchronizer {
    pp_handle handle;
    pp_waitable number;
    int64_t parties; /* of a barrier */
} synchronizer;

static pp_waitable *number_of(void *handle) {
    return &((synchronizer *)handle)->number;
}

static pp_waitable *own_number(lua_State *L) {
    return number_of(pp_handle_check(L, 1, NULL));
}

static double optional_seconds(lua_State *L, int index) {
    if (lua_isnoneornil(L, index))
        return -1;
    lua_Number seconds = luaL_checknumber(L, index);
    luaL_argcheck(L, seconds >= 0 && seconds <= LONGEST_WAIT, index,
                  "not from 0 seconds to a week");
    return seconds;
}

static int counter_add(lua_State *L) {
    pp_body_verify_now_and_then();
    lua_pushinteger(L, pp_waitable_add(own_number(L), luaL_optinteger(L, 2, 1)));
    return 1;
}

static int counter_get(lua_State *L) {
    lua_pushinteger(L, pp_waitable_get(own_number(L)));
    return 1;
}

static int counter_set(lua_State *L) {
    pp_body_verify_now_and_then();
    pp_waitable_set(own_number(L), luaL_checkinteger(L, 2));
    return 0;
}

static int counter_wait(lua_State *L) {
    lua_Integer target = luaL_checkinteger(L, 2);
    lua_pushboolean(L, pp_waitable_wait(own_number(L), target, optional_seconds(L, 3)));
    return 1;
}

static void count(pp_handle *handle, uint64_t index) {
    (void)index;
    pp_waitable_add(number_of(handle), 1);
}

static const pp_handle_type counter_type = {
    .name = "counter",
    .methods = PP_METHODS({"add", counter_add, 1}, {"get", counter_get, 0}, {"set", counter_set, 1},
                          {"wait", counter_wait, 2}),
    .run = count,
};

static int gate_open(lua_State *L) {
    pp_body_verify_current();
    pp_waitable_set(own_number(L), 1);
    return 0;
}

static int gate_is_open(lua_State *L) {
    lua_pushboolean(L, pp_waitable_get(own_number(L)) != 0);
    return 1;
}

static int gate_wait(lua_State *L) {
    lua_pushboolean(L, pp_waitable_wait(own_number(L), 1, optional_seconds(L, 2)));
    return 1;
}

static void block(pp_handle *handle, uint64_t index) {
    (void)index;
    pp_waitable_wait(number_of(handle), 1, -1);
}

static const pp_handle_type gate_type = {
    .name = "gate",
    .methods =
        PP_METHODS({"open", gate_open, 0}, {"is_open", gate_is_open, 0}, {"wait", gate_wait, 1}),
    .run = block,
};

/* The number counts arrivals for good, so each round ends at a multiple of the parties. */
static void meet(pp_handle *handle, uint64_t index) {
    (void)index;
    int64_t parties = ((synchronizer *)handle)->parties;
    int64_t round = (pp_waitable_add(number_of(handle), 1) - 1) / parties;
    pp_waitable_wait(number_of(handle), (round + 1) * parties, -1);
}

static int barrier_wait(lua_State *L) {
    pp_body_verify_current();
    meet(pp_handle_check(L, 1, NULL), 0);
    return 0;
}

static const pp_handle_type barrier_type = {
    .name = "barrier",
    .methods = PP_METHODS({"wait", barrier_wait, 0}),
    .run = meet,
};

static int push_synchronizer(lua_State *L, const pp_handle_type *type, int64_t value,
                             int64_t parties) {
    synchronizer *self = pp_handle_new(L, type, sizeof *self);
    pp_waitable_init(&self->number, value);
    self->parties = parties;
    return 1;
}

static int new_counter(lua_State *L) {
    return push_synchronizer(L, &counter_type, luaL_optinteger(L, 2, 0), 0);
}

static int new_gate(lua_State *L) {
    return push_synchronizer(L, &gate_type, 0, 0);
}

static int new_barrier(lua_State *L) {
    return push_synchronizer(L, &barrier_type, 0, pp_check_range(L, 2, 1, INT32_MAX));
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"counter", new_counter, 1}, {"gate", new_gate, 0},
                                       {"barrier", new_barrier, 1}))
