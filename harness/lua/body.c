/* A Lua function crosses threads as a parcel. Each thread that runs it unpacks a copy into a
 * borrowed state, and keeps that for its next call. */
#include "lua/body.h"

#include "lua/current_run.h"
#include "lua/failure.h"
#include "lua/fields.h"
#include "lua/finalizers.h"
#include "lua/handle_life.h"
#include "lua/handle_value.h"
#include "lua/lost_writes.h"
#include "lua/parcel.h"
#include "lua/state.h"
#include "lua/state_pool.h"

#include <stdlib.h>

enum {
    SHELVES = 32,
    WAKINGS_ALWAYS_VERIFIED = 64,
    DEEPEST_WRAPPING = 1000
};

/* Indexes into the table that a state's registry holds for its copy. */
enum {
    OBJECTS = 1,
    SNAPSHOT,
    FUNCTION /* its arguments follow */
};
static const char copy_key;

typedef struct function {
    pp_handle handle;
    pp_parcel parcel;
    uint64_t seed;
    _Atomic uint64_t calls;
    /* States that hold a copy and are not running it, a shelf for each thread as far as they go. */
    _Atomic(lua_State *) *shelves;
} function;

typedef struct call {
    function *body;
    const pp_invocation *invocation;
    bool fresh;
} call;

static _Thread_local lua_State *current_copy;
static _Thread_local uint64_t signals, wakings; /* since this thread last unpacked a copy */

static int verify(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &copy_key);
    lua_rawgeti(L, -1, OBJECTS);
    lua_rawgeti(L, -2, SNAPSHOT);
    pp_snapshot_verify(L, -2, -1);
    return 0;
}

/* The libraries take longer than all the rest, so they wait until another thread could look. */
static int verify_with_libraries(lua_State *L) {
    verify(L);
    pp_snapshot_verify_libraries(L, lua_absindex(L, -2));
    return 0;
}

/* Schedules and fault points are many and short, so they look at the libraries only at the end. */
static int verify_on_the_way(lua_State *L) {
    return pp_run_controlled() ? verify(L) : verify_with_libraries(L);
}

static int verify_and_drop(lua_State *L) {
    pp_finalizers_collect(L);
    verify_with_libraries(L);
    lua_pushnil(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &copy_key);
    return 0;
}

static void give_up_copy(lua_State *L) {
    if (!L)
        return;
    pp_failure_protect(L, verify_and_drop, NULL);
    pp_state_return(L);
}

static pp_backend_status release(pp_handle *handle) {
    function *self = (function *)handle;
    for (size_t i = 0; self->shelves && i < SHELVES; i++)
        give_up_copy(atomic_load(&self->shelves[i]));
    free((void *)self->shelves);
    pp_parcel_free(&self->parcel);
    return PP_BACKEND_OK;
}

static const pp_handle_type function_type = {
    .name = "function", .close = release, .stage = PP_CLOSE_LAST};

static void unpack_copy(lua_State *L, const function *self) {
    lua_createtable(L, FUNCTION, 0);
    int copy = lua_gettop(L);
    for (int left = pp_parcel_unpack(L, &self->parcel); left > 0; left--)
        lua_rawseti(L, copy, FUNCTION + left - 1);
    signals = wakings = 0;
    pp_snapshot_take(L, -1);
    lua_rawseti(L, -3, SNAPSHOT);
    lua_rawseti(L, -2, OBJECTS);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &copy_key);
}

static int call_copy(lua_State *L) {
    const call *request = lua_touserdata(L, 1);
    const pp_invocation *invocation = request->invocation;
    if (request->fresh)
        unpack_copy(L, request->body);

    /* An index draws the same random numbers on whichever thread it runs. */
    uint64_t stream = invocation->index;
    if (stream == 0)
        stream = atomic_fetch_add_explicit(&request->body->calls, 1, memory_order_relaxed);
    pp_state_seed(L, request->body->seed, stream);

    lua_rawgetp(L, LUA_REGISTRYINDEX, &copy_key);
    int base = lua_gettop(L), count = request->body->parcel.count;
    luaL_checkstack(L, count + LUA_MINSTACK, NULL);
    for (int i = 0; i < count; i++)
        lua_rawgeti(L, base, FUNCTION + i);
    if (invocation->index)
        lua_pushinteger(L, (lua_Integer)invocation->index);
    if (invocation->give)
        invocation->give(L, invocation->context);
    lua_call(L, lua_gettop(L) - base - 1, LUA_MULTRET);
    if (invocation->take)
        invocation->take(L, lua_gettop(L) - base, invocation->context);
    lua_settop(L, 0);
    /* Comparing after every call would cost a loop the size of its upvalues for each index. */
    if (!request->fresh)
        return 0;
    /* With no host it may be one of several steps, of which the next wakes a thread. */
    return invocation->host ? verify(L) : verify_on_the_way(L);
}

uint64_t pp_thread_number(void) {
    static _Atomic uint64_t threads;
    static _Thread_local uint64_t number;
    if (number == 0)
        number = atomic_fetch_add_explicit(&threads, 1, memory_order_relaxed) + 1;
    return number;
}

static bool run_function(function *self, const pp_invocation *invocation) {
    if (!pp_handle_enter(&self->handle))
        return false;
    _Atomic(lua_State *) *shelf = &self->shelves[pp_thread_number() % SHELVES];
    lua_State *outer = current_copy, *L = atomic_exchange(shelf, NULL);
    call request = {.body = self, .invocation = invocation, .fresh = !L};
    current_copy = L = L ? L : pp_state_borrow();
    pp_failure_protect(L, call_copy, &request);
    current_copy = outer;
    give_up_copy(atomic_exchange(shelf, L));
    pp_handle_leave(&self->handle);
    return true;
}

/* A stack overflow here would be taken for the backend's crash. How deep a backend nests its own
 * calls is not limited, so each of them counts from 0. */
static void run_native(pp_handle *body, const pp_invocation *invocation) {
    static _Thread_local unsigned depth;
    unsigned outer = depth;
    depth = invocation->host ? 0 : outer + 1;
    if (depth > DEEPEST_WRAPPING)
        pp_slip(NULL, "t:steps, t:among and t:recorder are nested more than 1000 deep");
    body->type->run(body, invocation->index);
    depth = outer;
}

bool pp_body_run(pp_handle *body, const pp_invocation *invocation) {
    pp_owner owner = pp_owner_swap(PP_OWNER_HARNESS);
    pp_hosting hosting;
    pp_hosting_begin(&hosting, invocation->host);
    bool ran = true;
    if (body->type == &function_type)
        ran = run_function((function *)body, invocation);
    else
        run_native(body, invocation);
    pp_hosting_end(&hosting);
    pp_owner_swap(owner);
    return ran;
}

bool pp_body_finish(pp_handle *body) {
    if (body->type != &function_type)
        return true;
    if (!pp_handle_retire(body))
        return false;
    pp_owner owner = pp_owner_swap(PP_OWNER_HARNESS);
    release(body);
    pp_owner_swap(owner);
    return true;
}

static void verify_on(uint64_t occasion, uint64_t always_until) {
    bool due = occasion <= always_until || (occasion & (occasion - 1)) == 0;
    if (due && current_copy && lua_checkstack(current_copy, 3))
        pp_failure_protect(current_copy, verify_on_the_way, NULL);
}

void pp_body_verify_current(void) {
    verify_on(++wakings, WAKINGS_ALWAYS_VERIFIED);
}

void pp_body_verify_now_and_then(void) {
    verify_on(++signals, 0);
}

pp_handle *pp_body_bind(lua_State *L, int index, int arguments) {
    pp_handle *native = pp_handle_test(L, index, NULL);
    if (native && native->type->run)
        return native;
    if (!lua_isfunction(L, index))
        luaL_typeerror(L, index, "function or native body");
    index = lua_absindex(L, index);
    function *self = pp_handle_new(L, &function_type, sizeof *self);
    lua_pop(L, 1);
    pp_handle_open(&self->handle, NULL);
    self->seed = pp_state_derive_seed(L);
    self->shelves = calloc(SHELVES, sizeof *self->shelves);
    if (!self->shelves)
        pp_raise(L, "no memory to copy a function to another thread");
    pp_parcel_pack(L, index, 1 + arguments, &self->parcel);
    return &self->handle;
}

pp_handle *pp_body_check(lua_State *L, int index) {
    return pp_body_bind(L, index, 0);
}

pp_handle *pp_body_field(lua_State *L, int index, const char *name) {
    if (!pp_field_push(L, index, name, LUA_TNONE))
        return NULL;
    pp_handle *native = pp_handle_test(L, -1, NULL);
    if (!lua_isfunction(L, -1) && !(native && native->type->run))
        pp_raise(L, "'%s' must be a function or a native body, not a %s", name,
                 luaL_typename(L, -1));
    pp_handle *body = pp_body_check(L, -1);
    lua_pop(L, 1);
    return body;
}
