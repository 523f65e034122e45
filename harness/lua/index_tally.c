/* t:tally: a counter for each index, to see that a loop visits each exactly as often as it should.
 */
#include "lua/binding.h"
#include "probe/schedule.h"

typedef struct tally {
    pp_handle handle;
    uint64_t size;
    /* Relaxed, so that only the backend orders a loop's writes before its return. */
    _Atomic int32_t *counts;
} tally;

static _Atomic int32_t *count_at(lua_State *L, int index) {
    tally *self = pp_handle_check(L, 1, NULL);
    return &self->counts[pp_check_range(L, index, 1, (lua_Integer)self->size) - 1];
}

static int32_t add_to(_Atomic int32_t *count, int32_t amount) {
    pp_schedule_point((void *)count, true, "adds to a tally");
    pp_schedule_write_result((void *)count, sizeof *count);
    return (int32_t)((uint32_t)atomic_fetch_add_explicit(count, amount, memory_order_relaxed) +
                     (uint32_t)amount);
}

static int add(lua_State *L) {
    _Atomic int32_t *count = count_at(L, 2);
    lua_Integer amount = lua_isnoneornil(L, 3) ? 1 : pp_check_range(L, 3, INT32_MIN, INT32_MAX);
    lua_pushinteger(L, add_to(count, (int32_t)amount));
    return 1;
}

static int get(lua_State *L) {
    _Atomic int32_t *count = count_at(L, 2);
    pp_schedule_point((void *)count, false, "reads a tally");
    lua_pushinteger(L, atomic_load_explicit(count, memory_order_relaxed));
    return 1;
}

static int expect(lua_State *L) {
    tally *self = pp_handle_check(L, 1, NULL);
    lua_Integer expected = luaL_checkinteger(L, 2);
    const char *clause = lua_isnoneornil(L, 3) ? NULL : pp_clause_check(L, 3);
    uint64_t wrong = 0, first = 0;
    int32_t first_count = 0;
    for (uint64_t i = 0; i < self->size; i++) {
        int32_t count = atomic_load_explicit(&self->counts[i], memory_order_relaxed);
        if (count != expected && wrong++ == 0) {
            first = i + 1;
            first_count = count;
        }
    }
    if (wrong)
        pp_fail(clause,
                "index %llu has a count of %d, expected %lld; %llu of %llu indexes are wrong",
                (unsigned long long)first, first_count, expected, (unsigned long long)wrong,
                (unsigned long long)self->size);
    return 0;
}

static int collect(lua_State *L) {
    tally *self = pp_handle_check(L, 1, NULL);
    if (self->size)
        pp_schedule_read_results((void *)self->counts, self->size * sizeof *self->counts);
    return 0;
}

static void visit(pp_handle *handle, uint64_t index) {
    tally *self = (tally *)handle;
    /* A task has no index, and counts as the first. */
    uint64_t slot = index ? index - 1 : 0;
    if (slot >= self->size)
        pp_fail(NULL, "index %llu ran, past the tally's %llu", (unsigned long long)slot + 1,
                (unsigned long long)self->size);
    add_to(&self->counts[slot], 1);
}

static const pp_handle_type tally_type = {
    .name = "tally",
    .methods = PP_METHODS({"add", add, 2}, {"get", get, 1}, {"expect", expect, 2},
                          {"collect", collect, 0}),
    .run = visit,
};

static int new_tally(lua_State *L) {
    size_t size = (size_t)pp_check_range(L, 2, 0, LUA_MAXINTEGER);
    tally *self = pp_handle_new(L, &tally_type, sizeof *self);
    self->counts = pp_handle_memory(L, size, sizeof *self->counts);
    self->size = size;
    return 1;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"tally", new_tally, 1}))
