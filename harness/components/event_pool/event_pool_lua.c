/* t:event_pool, with its queues and events. */
#include "drivers/model/simulator.h"
#include "lua/binding.h"

enum {
    MOST_DEVICES = 64,
    MOST_WAITS = 1024
};

typedef struct pool {
    pp_handle handle;
    void *object;
    uint32_t devices;
} pool;

typedef struct queue {
    pp_handle handle;
    void *object;
    pool *pool;
    pp_backend_queue_options options;
} queue;

typedef struct event {
    pp_handle handle;
    void *object;
    const queue *queue;
    uint64_t command; /* its number in the simulator, or 0 */
} event;

/* A command, with the handles that must stay open while it is launched: its queue and wait list. */
typedef struct request {
    queue *queue;
    pp_backend_command command;
    void *waits[MOST_WAITS + 1]; /* with room for a chain's previous event */
    pp_handle *handles[MOST_WAITS + 1];
    size_t handle_count;
    uint64_t number;     /* of the latest launch, in the simulator; or 0 */
    void *unreleased[2]; /* events that the backend refused to take back */
    size_t unreleased_count;
} request;

static const pp_handle_type pool_type, queue_type, event_type;

static const pp_backend_event_pool *backend(void) {
    return pp_loader_backend()->event_pool;
}

static pp_backend_status release(void *object) {
    return PP_CALL_AS(PP_OWNER_EVENT_POOL, backend()->release(object));
}

static pp_backend_status close_event(pp_handle *handle) {
    return release(((event *)handle)->object);
}

static int event_complete(lua_State *L) {
    event *self = pp_handle_check(L, 1, &event_type);
    bool complete = false;
    PP_CALL(L, &self->handle, "querying an event", backend()->query(self->object, &complete));
    lua_pushboolean(L, complete);
    return 1;
}

static int event_wait(lua_State *L) {
    event *self = pp_handle_check(L, 1, &event_type);
    PP_CALL(L, &self->handle, "waiting for an event", backend()->wait(self->object));
    return 0;
}

static int event_native(lua_State *L) {
    event *self = pp_handle_check(L, 1, &event_type);
    pp_capability_require("event_pool.native");
    void *native = NULL;
    PP_CALL(L, &self->handle, "getting a native event", backend()->native(self->object, &native));
    lua_pushinteger(L, (lua_Integer)(uintptr_t)native);
    return 1;
}

static int event_since(lua_State *L) {
    event *end = pp_handle_check(L, 1, &event_type);
    event *start = pp_handle_check(L, 2, &event_type);
    luaL_argcheck(L, start->queue == end->queue && end->queue->options.profiling, 2,
                  "both events must be from one profiling queue");
    int64_t nanoseconds = 0;
    pp_handle_use_all(L, (pp_handle *[]){&start->handle, &end->handle}, 2);
    pp_backend_status status = PP_CALL_AS(
        PP_OWNER_EVENT_POOL, backend()->elapsed(start->object, end->object, &nanoseconds));
    pp_handle_leave(&start->handle);
    pp_handle_leave(&end->handle);
    pp_call_raise(L, status, "timing two events");
    lua_pushinteger(L, nanoseconds);
    return 1;
}

static int push_number(lua_State *L, uint64_t command) {
    command ? lua_pushinteger(L, (lua_Integer)command) : lua_pushnil(L);
    return 1;
}

static int event_command(lua_State *L) {
    return push_number(L, ((event *)pp_handle_check(L, 1, &event_type))->command);
}

static const pp_handle_type event_type = {
    .name = "event",
    .kind = "event",
    .object = offsetof(event, object),
    .methods = PP_METHODS({"complete", event_complete, 0}, {"wait", event_wait, 0},
                          {"native", event_native, 0}, {"since", event_since, 1},
                          {"command", event_command, 0}),
    .owner = PP_OWNER_EVENT_POOL,
    .close = close_event,
};

static void read_waits(lua_State *L, int index, request *launch) {
    if (!pp_field_push(L, index, "after", LUA_TTABLE))
        return;
    lua_Integer count = pp_list_length(L, -1);
    if (count < 0)
        pp_raise(L, "'after' must be a list of events, with no gaps and no names");
    if (count > MOST_WAITS)
        pp_raise(L, "'after' may list at most %d events", MOST_WAITS);
    for (lua_Integer position = 1; position <= count; position++) {
        lua_rawgeti(L, -1, position);
        event *awaited = pp_handle_test(L, -1, &event_type);
        if (!awaited || awaited->queue->pool != launch->queue->pool ||
            awaited->queue->options.device != launch->queue->options.device)
            pp_raise(L, "'after' must list events of this queue's pool and device; item %d is not",
                     (int)position);
        launch->waits[launch->command.wait_count++] = awaited->object;
        launch->handles[launch->handle_count++] = &awaited->handle;
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

/* Reads the queue, which is argument 1, and the command at `index`. */
static void read_request(lua_State *L, int index, const char *const *fields, request *launch) {
    static const char *const kinds[] = {"kernel", "fill", "barrier", "wait", NULL};
    static const char *const capabilities[] = {"event_pool", "event_pool.fill",
                                               "event_pool.barrier", "event_pool.wait"};
    launch->queue = pp_handle_check(L, 1, &queue_type);
    lua_settop(L, index);
    pp_fields_check(L, index, "command field", fields);
    launch->command = (pp_backend_command){.size = sizeof launch->command,
                                           .kind = pp_field_choice(L, index, "kind", 0, kinds),
                                           .waits = launch->waits};
    launch->handles[0] = &launch->queue->handle;
    launch->handle_count = 1;
    launch->number = launch->unreleased_count = 0;
    read_waits(L, index, launch);
    if (launch->command.kind == PP_BACKEND_COMMAND_WAIT && launch->command.wait_count == 0)
        pp_raise(L, "a wait needs at least one event in 'after'");
    if (launch->command.kind != PP_BACKEND_COMMAND_KERNEL)
        pp_capability_require(capabilities[launch->command.kind]);
}

static void end_request(lua_State *L, const request *launch, pp_backend_status status) {
    for (size_t index = 0; index < launch->handle_count; index++)
        pp_handle_leave(launch->handles[index]);
    pp_call_raise(L, status, "launching a command");
}

/* The output starts as null, because some libraries reuse an event that they find there. */
static pp_backend_status launch_checked(const request *launch, void **output) {
    pp_backend_command command = launch->command;
    if (command.wait_count == 0)
        command.waits = NULL;
    pp_simulator_take_launches();
    pp_backend_status status = backend()->launch(launch->queue->object, &command, output);
    if (output && status != PP_BACKEND_OK && *output)
        pp_fail("event.failure", "a launch that failed wrote to its output event");
    if (output && status == PP_BACKEND_OK && !*output)
        pp_fail("event.failure", "a launch reported success and gave no event");
    return status;
}

/* Of the launch that this thread has just made. What a barrier or a wait becomes differs from one
 * library and API to the next, so those have none. Nor has any, once a library has held a kernel
 * back: what it submits in a later launch may be that one. */
static uint64_t command_number(pp_backend_command_kind kind) {
    static _Atomic bool holds_back;
    pp_simulator_launches made = pp_simulator_take_launches();
    if (kind == PP_BACKEND_COMMAND_KERNEL && !made.kernel)
        atomic_store_explicit(&holds_back, true, memory_order_relaxed);
    if (atomic_load_explicit(&holds_back, memory_order_relaxed))
        return 0;
    if (kind == PP_BACKEND_COMMAND_KERNEL)
        return made.kernel;
    return kind == PP_BACKEND_COMMAND_FILL ? made.fill : 0;
}

static pp_backend_status launch_once(request *launch, void **output) {
    pp_backend_status status = PP_CALL_AS(PP_OWNER_EVENT_POOL, launch_checked(launch, output));
    if (status == PP_BACKEND_OK)
        launch->number = command_number(launch->command.kind);
    return status;
}

static event *new_event(lua_State *L, const queue *from) {
    event *made = pp_handle_new(L, &event_type, sizeof *made);
    made->queue = from;
    return made;
}

static void open_event(event *made) {
    bool outlives = pp_loader_has("event_pool.outlives");
    pp_handle_open(&made->handle, outlives ? NULL : &made->queue->pool->handle);
}

static int queue_launch(lua_State *L) {
    request launch;
    read_request(L, 2, (const char *const[]){"kind", "after", NULL}, &launch);
    event *output = new_event(L, launch.queue);
    pp_handle_use_all(L, launch.handles, launch.handle_count);
    pp_backend_status status = launch_once(&launch, &output->object);
    output->command = launch.number;
    if (status == PP_BACKEND_OK)
        open_event(output);
    end_request(L, &launch, status);
    return 1;
}

typedef enum event_use {
    EVENTS_NONE,
    EVENTS_RELEASED,
    EVENTS_CHAINED
} event_use;

static pp_backend_status discard(request *launch, void *unwanted) {
    pp_backend_status status = unwanted ? release(unwanted) : PP_BACKEND_OK;
    if (status != PP_BACKEND_OK)
        launch->unreleased[launch->unreleased_count++] = unwanted;
    return status;
}

static pp_backend_status launch_many(request *launch, lua_Integer count, event_use use) {
    const uint32_t given = launch->command.wait_count;
    pp_backend_status status = PP_BACKEND_OK;
    void *previous = NULL;
    for (lua_Integer done = 0; done < count && status == PP_BACKEND_OK; done++) {
        void *output = NULL;
        launch->waits[given] = previous;
        launch->command.wait_count = previous ? given + 1 : given;
        status = launch_once(launch, use == EVENTS_NONE ? NULL : &output);
        void *unwanted = use == EVENTS_CHAINED ? previous : output;
        previous = use == EVENTS_CHAINED ? output : NULL;
        pp_backend_status released = discard(launch, unwanted);
        if (status == PP_BACKEND_OK)
            status = released;
    }
    pp_backend_status released = discard(launch, previous);
    return status == PP_BACKEND_OK ? released : status;
}

static int queue_send(lua_State *L) {
    static const char *const uses[] = {"none", "released", "chained", NULL};
    request launch;
    read_request(L, 2, (const char *const[]){"kind", "after", "count", "events", NULL}, &launch);
    lua_Integer count = pp_field_integer(L, 2, "count", 1, 0, LUA_MAXINTEGER);
    event_use use = pp_field_choice(L, 2, "events", EVENTS_NONE, uses);
    pp_handle_use_all(L, launch.handles, launch.handle_count);
    pp_backend_status status = launch_many(&launch, count, use);
    /* They are still ours, and are released again as the run or their pool ends. */
    for (size_t index = 0; index < launch.unreleased_count; index++) {
        event *kept = new_event(L, launch.queue);
        kept->object = launch.unreleased[index];
        open_event(kept);
    }
    end_request(L, &launch, status);
    return push_number(L, launch.number);
}

static int queue_finish(lua_State *L) {
    queue *self = pp_handle_check(L, 1, &queue_type);
    PP_CALL(L, &self->handle, "finishing a queue", backend()->finish(self->object));
    return 0;
}

static pp_backend_status close_queue(pp_handle *handle) {
    return PP_CALL_AS(PP_OWNER_EVENT_POOL, backend()->destroy_queue(((queue *)handle)->object));
}

static const pp_handle_type queue_type = {
    .name = "queue",
    .kind = "queue",
    .object = offsetof(queue, object),
    .methods = PP_METHODS({"launch", queue_launch, 1}, {"send", queue_send, 1},
                          {"finish", queue_finish, 0}),
    .owner = PP_OWNER_EVENT_POOL,
    .close = close_queue,
};

static int pool_queue(lua_State *L) {
    pool *self = pp_handle_check(L, 1, &pool_type);
    lua_settop(L, 2);
    pp_fields_check(L, 2, "queue option",
                    (const char *const[]){"device", "order", "profiling", NULL});
    const pp_backend_queue_options options = {
        .size = sizeof options,
        .device = (uint32_t)pp_field_integer(L, 2, "device", 0, 0, self->devices - 1),
        .out_of_order = pp_field_choice(L, 2, "order", 0, (const char *const[]){"in", "out", NULL}),
        .profiling = pp_field_boolean(L, 2, "profiling", false)};
    if (options.out_of_order)
        pp_capability_require("event_pool.out_of_order");
    if (options.profiling)
        pp_capability_require("event_pool.profiling");
    queue *created = pp_handle_new(L, &queue_type, sizeof *created);
    created->pool = self;
    created->options = options;
    pp_handle_use(L, &self->handle);
    pp_backend_status status = PP_CALL_AS(
        PP_OWNER_EVENT_POOL, backend()->create_queue(self->object, &options, &created->object));
    if (status == PP_BACKEND_OK)
        pp_handle_open(&created->handle, &self->handle);
    pp_handle_leave(&self->handle);
    pp_call_raise(L, status, "creating a queue");
    return 1;
}

static pp_backend_status close_pool(pp_handle *handle) {
    return PP_CALL_AS(PP_OWNER_EVENT_POOL, backend()->destroy(((pool *)handle)->object));
}

static const pp_handle_type pool_type = {
    .name = "event pool",
    .kind = "event_pool",
    .object = offsetof(pool, object),
    .methods = PP_METHODS({"queue", pool_queue, 1}),
    .owner = PP_OWNER_EVENT_POOL,
    .close = close_pool,
};

static int create_pool(lua_State *L) {
    lua_settop(L, 2);
    pp_fields_check(L, 2, "event pool option", (const char *const[]){"devices", NULL});
    uint32_t devices = (uint32_t)pp_field_integer(L, 2, "devices", 1, 1, MOST_DEVICES);
    pp_capability_require("event_pool");
    if (!pp_current_run.api)
        pp_raise(L, "an event pool needs an API: add \"event_pool\" to the scenario's needs");
    pp_capability_require(pp_current_run.api->event_pool.capability);
    pp_backend_event_options options = pp_current_run.api->event_pool.options;
    options.size = sizeof options;
    options.devices = devices;
    if (options.devices > 1)
        pp_capability_require("event_pool.devices");

    pool *self = pp_handle_new(L, &pool_type, sizeof *self);
    self->devices = options.devices;
    pp_call_raise(L, PP_CALL_AS(PP_OWNER_EVENT_POOL, backend()->create(&options, &self->object)),
                  "creating an event pool");
    pp_handle_open(&self->handle, NULL);
    return 1;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"event_pool", create_pool, 1}))
