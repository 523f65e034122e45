/* t:log: a history that all threads write to, on a logical clock. Writing takes no lock and is no
 * step of a schedule, so the scheduler finds the same races with it as without. To ThreadSanitizer,
 * though, it orders the threads that use it; to our own race check, only those that read it. */
#include "lua/binding.h"
#include "lua/parcel.h"
#include "probe/schedule.h"

typedef struct entry {
    pp_parcel parcel;
    lua_Integer time;
    struct entry *older;
} entry;

typedef struct shared_log {
    pp_handle handle;
    _Atomic lua_Integer clock;
    _Atomic(entry *) newest;
} shared_log;

/* Sequentially consistent, so that a call which ended at an earlier time than another began also
 * happens before it. */
static lua_Integer tick(shared_log *self) {
    pp_schedule_witness(&self->clock);
    return atomic_fetch_add(&self->clock, 1) + 1;
}

static int now(lua_State *L) {
    lua_pushinteger(L, tick(pp_handle_check(L, 1, NULL)));
    return 1;
}

/* An entry takes its time after it has seen the one before it, so the list is in order of time. */
static int add(lua_State *L) {
    shared_log *self = pp_handle_check(L, 1, NULL);
    luaL_checktype(L, 2, LUA_TTABLE);
    entry *added = pp_handle_memory(L, 1, sizeof *added);
    pp_parcel_pack(L, 2, 1, &added->parcel);
    pp_schedule_release(&self->newest);
    added->older = atomic_load(&self->newest);
    do
        added->time = tick(self);
    while (!atomic_compare_exchange_strong(&self->newest, &added->older, added));
    lua_pushinteger(L, added->time);
    return 1;
}

static int entries(lua_State *L) {
    const shared_log *self = pp_handle_check(L, 1, NULL);
    const entry *newest = atomic_load(&self->newest);
    pp_schedule_acquire(&self->newest);
    int count = 0;
    for (const entry *each = newest; each; each = each->older)
        count++;
    lua_createtable(L, count, 0);
    int list = lua_gettop(L);
    for (const entry *each = newest; each; each = each->older, lua_settop(L, list)) {
        pp_parcel_unpack(L, &each->parcel);
        pp_field_set_integer(L, "time", each->time);
        lua_rawseti(L, list, count--);
    }
    return 1;
}

static const pp_handle_type log_type = {
    .name = "log",
    .methods = PP_METHODS({"now", now, 0}, {"add", add, 1}, {"entries", entries, 0}),
};

static int new_log(lua_State *L) {
    pp_handle_new(L, &log_type, sizeof(shared_log));
    return 1;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"log", new_log, 0}))
