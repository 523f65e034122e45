/* t:stream_registry and its loans. Every stream that the backend gives out is looked up on the
 * driver's side, so each scenario sees that it is alive and in the right place without saying so.
 */
#include "drivers/lua/driver_objects.h"

enum {
    DEFAULT_POOL_SIZE = 4
};

enum {
    COMPUTE,
    TRANSFER,
};

static const char *const uses[] = {[COMPUTE] = "compute", [TRANSFER] = "transfer", NULL};

typedef struct registry {
    pp_handle handle;
    void *native;
    bool borrowed;
    uint32_t sizes[2]; /* by use */
} registry;

typedef struct loan {
    pp_handle handle;
    registry *parent;
    void *native;
    void *stream;
} loan;

static const pp_handle_type registry_type, loan_type;

static const pp_backend_stream_pool *backend(void) {
    return pp_loader_backend()->stream_pool;
}

static void read_owned_place(lua_State *L, pp_backend_stream_request *request) {
    uintptr_t green = pp_driver_green_context(L, -1);
    uintptr_t native = green ? green : pp_driver_user_stream(L, -1);
    if (!native)
        pp_raise(L,
                 "'place' must be a device's number, \"host\", a green context or a user's stream");
    pp_capability_require(green ? "stream_pool.green" : "stream_pool.user_stream");
    pp_driver_facts facts;
    if (!pp_driver_inspect(green ? PP_RESOURCE_CONTEXT : PP_RESOURCE_STREAM, native, &facts))
        pp_raise(L, "the %s given as 'place' is dead", green ? "green context" : "stream");
    request->place = green ? PP_BACKEND_PLACE_GREEN : PP_BACKEND_PLACE_USER_STREAM;
    request->native = (void *)native;
    request->device = (uint32_t)facts.device;
}

static void read_place(lua_State *L, pp_backend_stream_request *request) {
    static const char *const names[] = {"host", NULL};
    if (!pp_field_push(L, 2, "place", LUA_TNONE))
        return;
    if (lua_type(L, -1) == LUA_TNUMBER) {
        request->device = (uint32_t)pp_field_integer(L, 2, "place", 0, 0, INT32_MAX);
    } else if (lua_type(L, -1) == LUA_TSTRING) {
        pp_check_choice(L, lua_gettop(L), "place", names);
        pp_capability_require("stream_pool.host");
        request->place = PP_BACKEND_PLACE_HOST;
    } else {
        read_owned_place(L, request);
    }
    lua_pop(L, 1);
}

static pp_backend_stream_request read_request(lua_State *L) {
    static const char *const names[] = {"place", "use", "priority", NULL};
    lua_settop(L, 2);
    pp_fields_check(L, 2, "stream request field", names);
    pp_backend_stream_request request = {.size = sizeof request};
    request.transfer = pp_field_choice(L, 2, "use", COMPUTE, uses) == TRANSFER;
    request.priority = (int32_t)pp_field_integer(L, 2, "priority", 0, INT32_MIN, INT32_MAX);
    if (request.priority != 0)
        pp_capability_require("stream_pool.priority");
    read_place(L, &request);
    return request;
}

/* Process-wide pools keep what an earlier run of the body killed, whatever this run is testing. */
static const char *clause_of_dead_stream(void) {
    static const char *const clauses[] = {
        [PP_LOSS_GREEN_CONTEXT] = "stream.place", [PP_LOSS_RESET] = "stream.reset"};
    return clauses[pp_driver_earlier_loss()];
}

static void check_stream(const pp_backend_stream_request *request, void *stream) {
    if (request->place == PP_BACKEND_PLACE_USER_STREAM && stream != request->native)
        pp_fail("stream.borrowed", "a user's own stream was replaced by another");
    pp_driver_facts facts;
    if (!pp_driver_inspect(PP_RESOURCE_STREAM, (uintptr_t)stream, &facts))
        pp_fail(stream ? clause_of_dead_stream() : NULL, "the backend gave out %s",
                stream ? "a stream that is not alive" : "a null stream");
    if (request->place == PP_BACKEND_PLACE_HOST || request->place == PP_BACKEND_PLACE_USER_STREAM)
        return;
    if ((uint32_t)facts.device != request->device)
        pp_fail("stream.place", "a request for device %u was given a stream of device %d",
                request->device, facts.device);
    void *green = request->place == PP_BACKEND_PLACE_GREEN ? request->native : NULL;
    if ((facts.green ? (void *)facts.context : NULL) != green)
        pp_fail("stream.place", "a request for %s was given a stream of another context",
                green ? "a green context" : "a whole device");
}

static int pick(lua_State *L) {
    registry *self = pp_handle_check(L, 1, &registry_type);
    pp_backend_stream_request request = read_request(L);
    void *stream = NULL;
    PP_CALL(L, &self->handle, "pick", backend()->pick(self->native, &request, &stream));
    check_stream(&request, stream);
    lua_pushinteger(L, (lua_Integer)(uintptr_t)stream);
    return 1;
}

static int lend(lua_State *L) {
    registry *self = pp_handle_check(L, 1, &registry_type);
    pp_capability_require("stream_pool.lend");
    pp_backend_stream_request request = read_request(L);
    if (request.place == PP_BACKEND_PLACE_USER_STREAM)
        pp_raise(L, "a user's own stream cannot be lent");
    loan *lent = pp_handle_new(L, &loan_type, sizeof *lent);
    lent->parent = self;
    pp_handle_use(L, &self->handle);
    pp_backend_status status =
        PP_CALL_AS(PP_OWNER_STREAM_POOL,
                   backend()->lend(self->native, &request, &lent->stream, &lent->native));
    if (status == PP_BACKEND_OK)
        pp_handle_open(&lent->handle, &self->handle);
    pp_handle_leave(&self->handle);
    pp_call_raise(L, status, "lend");
    check_stream(&request, lent->stream);
    return 1;
}

static int derive(lua_State *L, bool borrowed) {
    registry *self = pp_handle_check(L, 1, &registry_type);
    pp_capability_require(borrowed ? "stream_pool.borrow" : "stream_pool.copy");
    if (self->borrowed && !borrowed)
        pp_raise(L, "a borrowed handle cannot be copied");
    registry *other = pp_handle_new(L, &registry_type, sizeof *other);
    other->borrowed = borrowed;
    other->sizes[COMPUTE] = self->sizes[COMPUTE];
    other->sizes[TRANSFER] = self->sizes[TRANSFER];
    pp_handle_use(L, &self->handle);
    pp_backend_status status =
        PP_CALL_AS(PP_OWNER_STREAM_POOL,
                   (borrowed ? backend()->borrow : backend()->copy)(self->native, &other->native));
    if (status == PP_BACKEND_OK)
        pp_handle_open(&other->handle, borrowed ? &self->handle : NULL);
    pp_handle_leave(&self->handle);
    pp_call_raise(L, status, borrowed ? "borrow" : "copy");
    return 1;
}

static int copy(lua_State *L) {
    return derive(L, false);
}

static int borrow(lua_State *L) {
    return derive(L, true);
}

static int size(lua_State *L) {
    registry *self = pp_handle_check(L, 1, &registry_type);
    int use = lua_isnoneornil(L, 2) ? COMPUTE : pp_check_choice(L, 2, "use", uses);
    lua_pushinteger(L, self->sizes[use]);
    return 1;
}

static pp_backend_status close_registry(pp_handle *handle) {
    registry *self = (registry *)handle;
    return PP_CALL_AS(PP_OWNER_STREAM_POOL, self->borrowed
                                                ? backend()->release_borrowed(self->native)
                                                : backend()->destroy(self->native));
}

static const pp_handle_type registry_type = {
    .name = "stream registry",
    .kind = "stream_registry",
    .object = offsetof(registry, native),
    .methods = PP_METHODS({"pick", pick, 1}, {"lend", lend, 1}, {"copy", copy, 0},
                          {"borrow", borrow, 0}, {"size", size, 1}),
    .owner = PP_OWNER_STREAM_POOL,
    .close = close_registry,
};

static int loan_native(lua_State *L) {
    loan *self = pp_handle_check(L, 1, &loan_type);
    pp_handle_use(L, &self->handle);
    pp_handle_leave(&self->handle);
    lua_pushinteger(L, (lua_Integer)(uintptr_t)self->stream);
    return 1;
}

static pp_backend_status close_loan(pp_handle *handle) {
    loan *self = (loan *)handle;
    return PP_CALL_AS(PP_OWNER_STREAM_POOL,
                      backend()->give_back(self->parent->native, self->native));
}

static const pp_handle_type loan_type = {
    .name = "stream loan",
    .methods = PP_METHODS({"native", loan_native, 0}),
    .owner = PP_OWNER_STREAM_POOL,
    .close = close_loan,
};

/* `bound` gives the size in a library that takes no option for it. */
static uint32_t read_size(lua_State *L, const char *option, const char *bound) {
    lua_Integer given = pp_field_integer(L, 2, option, -1, 0, UINT32_MAX);
    if (given >= 0) {
        pp_capability_require("stream_pool.sized");
        return (uint32_t)given;
    }
    uint64_t fixed = DEFAULT_POOL_SIZE;
    if (!pp_loader_has("stream_pool.sized") && (!pp_loader_bound(bound, &fixed) || fixed == 0))
        pp_fail(NULL, "an adapter without stream_pool.sized must declare the bound %s", bound);
    return (uint32_t)fixed;
}

static pp_backend_stream_options read_options(lua_State *L) {
    static const char *const names[] = {"compute", "transfer", "blocking", NULL};
    pp_fields_check(L, 2, "stream registry option", names);
    pp_capability_require("stream_pool");
    const pp_driver_api *api = pp_driver_face_get(L)->api;
    pp_capability_require(api->stream_pool.capability);
    pp_backend_stream_options options = api->stream_pool.options;
    options.size = sizeof options;
    options.compute_streams = read_size(L, "compute", "stream_pool.compute_streams");
    options.transfer_streams = read_size(L, "transfer", "stream_pool.transfer_streams");
    if (pp_field_push(L, 2, "blocking", LUA_TBOOLEAN)) {
        pp_capability_require("stream_pool.flags");
        options.blocking = lua_toboolean(L, -1);
        lua_pop(L, 1);
    }
    return options;
}

static int new_registry(lua_State *L) {
    lua_settop(L, 2);
    pp_backend_stream_options options = read_options(L);
    registry *self = pp_handle_new(L, &registry_type, sizeof *self);
    self->sizes[COMPUTE] = options.compute_streams;
    self->sizes[TRANSFER] = options.transfer_streams;
    pp_call_raise(L, PP_CALL_AS(PP_OWNER_STREAM_POOL, backend()->create(&options, &self->native)),
                  "creating a stream registry");
    pp_handle_open(&self->handle, NULL);
    return 1;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"stream_registry", new_registry, 1}))
