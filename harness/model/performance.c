#include "model/performance.h"

#include "contract/contract.h"
#include "lua/binding.h"
#include "lua/lost_writes.h"
#include "lua/parcel.h"
#include "lua/state.h"
#include "lua/state_pool.h"
#include "probe/coverage.h"
#include "probe/fault.h"
#include "probe/schedule.h"
#include "text/suggest.h"

#include <string.h>

/* A persistent fault ends with the step in which it has failed so many. A backend may try again for
 * a while and then go on with no error, and a loop of such steps would pass for a hang. */
enum {
    MOST_FAILED_CALLS = 512
};

/* An operation, a hook or a state. */
typedef struct slot {
    const char *clause, *fault_clause; /* or null */
    const char *state;                 /* null unless it is one */
    _Atomic unsigned running;
    _Atomic uint64_t began;
    _Atomic unsigned preparing; /* calls of t:prepare that are in progress within it */
    _Atomic(const char *) preparation;
} slot;

typedef struct frozen {
    pp_handle handle;
    pp_parcel methods;
    const char *fault_clauses[PP_FAULT_COUNT];
    size_t slot_count;
    slot slots[];
} frozen;

/* Indexes into the table that a state's registry holds for its copy. */
enum {
    OBJECTS = 1,
    METHODS,
    SNAPSHOT
};

static frozen *current;
static pp_goal *counts;
static bool *charge_note;
static _Atomic(const char *) standing_charge;
static _Atomic uint64_t beginnings;
static _Thread_local lua_Integer innermost; /* a slot from 1; 0 outside any */

/* Pushes that table. */
static void thaw(lua_State *L, frozen *self) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, self) != LUA_TNIL)
        return;
    lua_pop(L, 1);
    lua_createtable(L, SNAPSHOT, 0);
    pp_parcel_unpack(L, &self->methods);
    lua_rawseti(L, -3, METHODS);
    lua_rawseti(L, -2, OBJECTS);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, self);
}

static int warm(lua_State *L) {
    thaw(L, lua_touserdata(L, 1));
    return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): each state is held until the rest have been borrowed */
void pp_performance_warm(pp_handle *model, unsigned count) {
    if (count == 0)
        return;
    lua_State *L = pp_state_borrow();
    pp_failure_protect(L, warm, model);
    pp_state_rest(L);
    pp_performance_warm(model, count - 1);
    pp_state_return(L);
}

void pp_performance_count(pp_goal *goals) {
    counts = goals;
}

void pp_performance_note_charges(bool *charged) {
    charge_note = charged;
}

/* One that is in progress comes before one that has ended, and then the later to begin. */
static const slot *latest_with_clause(void) {
    const slot *latest = NULL;
    for (const slot *each = current->slots; each < current->slots + current->slot_count; each++) {
        if (!each->clause || !each->began)
            continue;
        if (!latest ||
            (!each->running == !latest->running ? each->began > latest->began : each->running > 0))
            latest = each;
    }
    return latest;
}

static const char *fault_clause(const slot *blamed) {
    pp_failed_call fault = pp_fault_first();
    if (!fault.name)
        return NULL;
    return blamed && blamed->fault_clause ? blamed->fault_clause
                                          : current->fault_clauses[fault.kind];
}

/* Which thread notices a hang says nothing about it. A failed call never makes a recommendation
 * binding. */
static const char *charge(pp_finding_kind kind, const char *named) {
    bool hang = kind == PP_FINDING_DEADLOCK || kind == PP_FINDING_TIMEOUT;
    bool own = innermost && !hang && current->slots[innermost - 1].clause;
    const slot *blamed = own ? &current->slots[innermost - 1] : latest_with_clause();
    const char *standing = standing_charge, *faulted = fault_clause(blamed);
    if (charge_note)
        *charge_note = standing != NULL;
    if (standing) {
        pp_finding_settle_clause();
        return faulted && pp_contract_find(standing)->must ? faulted : standing;
    }
    if (named || faulted || !blamed)
        return named ? named : faulted;
    return hang && blamed->preparing ? blamed->preparation : blamed->clause;
}

static int push_methods(lua_State *L) {
    thaw(L, pp_handle_check(L, 1, NULL));
    lua_rawgeti(L, -1, METHODS);
    return 1;
}

static int start(lua_State *L) {
    current = pp_handle_check(L, 1, NULL);
    pp_context_clause(L, 2);
    standing_charge = NULL;
    pp_finding_set_charger(charge);
    lua_settop(L, 3);
    thaw(L, current);
    /* Schedules are many and short, and any write that they make, a long program makes too. */
    if (!pp_schedule_active()) {
        lua_rawgeti(L, -1, OBJECTS);
        pp_snapshot_take(L, -1);
        lua_rawseti(L, -3, SNAPSHOT);
        lua_pop(L, 1);
    }
    lua_rawgeti(L, -1, METHODS);
    lua_getfield(L, -1, "start");
    lua_insert(L, 1);
    lua_settop(L, 4);
    lua_call(L, 3, 1);
    return 1;
}

static int verify(lua_State *L) {
    thaw(L, pp_handle_check(L, 1, NULL));
    lua_rawgeti(L, -1, OBJECTS);
    if (lua_rawgeti(L, -2, SNAPSHOT) != LUA_TNIL)
        pp_snapshot_verify(L, -2, -1);
    return 0;
}

static const pp_handle_type frozen_type = {
    .name = "model",
    .methods = PP_METHODS({"start", start, 2}, {"methods", push_methods, 0}, {"verify", verify, 0}),
};

static void read_slot(lua_State *L, slot *place) {
    if (lua_getfield(L, -1, "clause") != LUA_TNIL)
        place->clause = pp_clause_check(L, lua_gettop(L));
    if (lua_getfield(L, -2, "fault_clause") != LUA_TNIL)
        place->fault_clause = pp_clause_check(L, lua_gettop(L));
    if (lua_getfield(L, -3, "state") != LUA_TNIL) {
        size_t size = lua_rawlen(L, -1) + 1;
        place->state = memcpy(pp_handle_memory(L, 1, size), lua_tostring(L, -1), size);
    }
    lua_pop(L, 3);
}

static int freeze(lua_State *L) {
    size_t count = lua_rawlen(L, 2);
    frozen *self = pp_handle_new(L, &frozen_type, sizeof *self + count * sizeof *self->slots);
    for (; self->slot_count < count; self->slot_count++, lua_pop(L, 1)) {
        lua_rawgeti(L, 2, (lua_Integer)self->slot_count + 1);
        read_slot(L, &self->slots[self->slot_count]);
    }
    for (pp_fault_kind kind = 0; kind < PP_FAULT_COUNT; kind++, lua_pop(L, 1))
        if (lua_getfield(L, 3, pp_fault_name(kind)) == LUA_TSTRING)
            self->fault_clauses[kind] = pp_clause_check(L, lua_gettop(L));
    pp_parcel_pack(L, 1, 1, &self->methods);
    return 1;
}

static void count(size_t index) {
    if (counts)
        atomic_fetch_add_explicit(&counts[index].count, 1, memory_order_relaxed);
}

/* Relaxed, or ThreadSanitizer would take all operations as ordered. */
static int enter(lua_State *L) {
    lua_pushinteger(L, innermost);
    innermost = pp_check_range(L, 1, 1, (lua_Integer)current->slot_count);
    slot *entered = &current->slots[innermost - 1];
    uint64_t began = atomic_fetch_add_explicit(&beginnings, 1, memory_order_relaxed) + 1;
    atomic_store_explicit(&entered->began, began, memory_order_relaxed);
    atomic_fetch_add_explicit(&entered->running, 1, memory_order_relaxed);
    count((size_t)innermost - 1);
    return 1;
}

static int leave(lua_State *L) {
    atomic_fetch_sub_explicit(&current->slots[innermost - 1].running, 1, memory_order_relaxed);
    innermost = lua_tointeger(L, 1);
    pp_fault_limit(MOST_FAILED_CALLS);
    return 0;
}

static int thread_number(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)pp_thread_number());
    return 1;
}

static int slip(lua_State *L) {
    pp_slip(L, "%s", luaL_checkstring(L, 1));
}

const luaL_Reg pp_performance_functions[] = {{"freeze", freeze}, {"enter", enter},
                                             {"leave", leave},   {"thread", thread_number},
                                             {"slip", slip},     {0}};

static int reached(lua_State *L) {
    pp_suggestion suggestion = {.wrong = luaL_checkstring(L, 2)};
    if (!current)
        pp_slip(L, "t:reached is for the operations of a model");
    for (size_t i = 0; i < current->slot_count; i++) {
        if (current->slots[i].state && strcmp(current->slots[i].state, suggestion.wrong) == 0) {
            count(i);
            pp_coverage_note(i); /* no code lies at so low an address */
            return 0;
        }
    }
    for (size_t i = 0; i < current->slot_count; i++)
        if (current->slots[i].state)
            pp_suggestion_offer(&suggestion, current->slots[i].state);
    pp_raise_unknown(L, "state", suggestion.wrong, suggestion.nearest);
}

static int set_charge(lua_State *L) {
    if (!current)
        pp_slip(L, "t:charge is for the operations of a model");
    standing_charge = pp_clause_check(L, 2);
    return 0;
}

static int prepare(lua_State *L) {
    if (!innermost)
        pp_slip(L, "t:prepare is for the operations of a model, on the thread that runs one");
    slot *step = &current->slots[innermost - 1];
    atomic_store_explicit(&step->preparation, pp_clause_check(L, 2), memory_order_relaxed);
    luaL_checktype(L, 3, LUA_TFUNCTION);
    atomic_fetch_add_explicit(&step->preparing, 1, memory_order_relaxed);
    lua_call(L, 0, 0);
    atomic_fetch_sub_explicit(&step->preparing, 1, memory_order_relaxed);
    return 0;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"reached", reached, 1}, {"charge", set_charge, 1},
                                       {"prepare", prepare, 2}))
