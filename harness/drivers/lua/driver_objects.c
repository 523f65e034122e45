#include "drivers/lua/driver_objects.h"

#include "drivers/model/simulator.h"

typedef struct native_handle {
    pp_handle handle;
    const pp_driver_face *face;
    uintptr_t native;
    pp_driver_facts facts;
    uint64_t resets; /* of its device, when it was made */
} native_handle;

typedef struct command_handle {
    pp_handle handle;
    pp_driver_mark mark;
} command_handle;

typedef struct hold_handle {
    pp_handle handle;
    void (*release)(void *gate);
    void *gate;
} hold_handle;

static _Atomic uint64_t resets[PP_DRIVER_MOST_DEVICES];

static _Atomic(pp_driver_loss) loss, earlier_loss;

pp_driver_loss pp_driver_earlier_loss(void) {
    return loss == PP_LOSS_NONE ? earlier_loss : PP_LOSS_NONE;
}

void pp_driver_objects_end_run(void) {
    if (loss > earlier_loss)
        earlier_loss = loss;
    loss = PP_LOSS_NONE;
}

static bool is_simulated(void) {
    return !pp_current_run.settings.system_driver;
}

/* A real driver might crash on a dead stream, so it never sees one. */
static uintptr_t check_live_stream(lua_State *L, int index, pp_driver_facts *facts) {
    uintptr_t stream = (uintptr_t)luaL_checkinteger(L, index);
    if (!pp_driver_inspect(PP_RESOURCE_STREAM, stream, facts))
        pp_fail(NULL, "stream %p is not alive", (void *)stream);
    return stream;
}

static int synchronize(const pp_driver_face *face, uintptr_t stream, const pp_driver_facts *facts) {
    if (is_simulated() && pp_simulator_await_stream(stream))
        return 0;
    return face->synchronize(stream, facts);
}

/* Returns false if a reset has taken the object. Nothing else may have. */
static bool is_still_ours(const native_handle *object, pp_resource resource) {
    pp_driver_facts now;
    if (pp_driver_inspect(resource, object->native, &now) && now.id == object->facts.id)
        return true;
    if (resets[object->facts.device] == object->resets)
        pp_fail(NULL, "the user's own %s has been destroyed", object->handle.type->name);
    return false;
}

/* These ignore errors, which come from a lost device or a driver that has shut down. */
static pp_backend_status close_stream(pp_handle *handle) {
    const native_handle *stream = (native_handle *)handle;
    if (is_still_ours(stream, PP_RESOURCE_STREAM)) {
        synchronize(stream->face, stream->native, &stream->facts);
        stream->face->destroy_stream(stream->native);
    }
    return PP_BACKEND_OK;
}

static pp_backend_status close_green_context(pp_handle *handle) {
    const native_handle *green = (native_handle *)handle;
    atomic_compare_exchange_strong(&loss, &(pp_driver_loss){PP_LOSS_NONE}, PP_LOSS_GREEN_CONTEXT);
    if (is_still_ours(green, PP_RESOURCE_CONTEXT))
        green->face->destroy_green(green->native);
    return PP_BACKEND_OK;
}

static uintptr_t native_of(lua_State *L, native_handle *object) {
    if (!object)
        return 0;
    pp_handle_use(L, &object->handle);
    pp_handle_leave(&object->handle);
    return object->native;
}

static int native(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)native_of(L, pp_handle_check(L, 1, NULL)));
    return 1;
}

static const pp_method native_methods[] = {{"native", native, 0}, {0}};

static const pp_handle_type stream_type = {
    .name = "stream", .methods = native_methods, .close = close_stream, .stage = PP_CLOSE_LAST};

static const pp_handle_type green_context_type = {.name = "green context",
                                                  .methods = native_methods,
                                                  .close = close_green_context,
                                                  .stage = PP_CLOSE_LAST};

uintptr_t pp_driver_user_stream(lua_State *L, int index) {
    return native_of(L, pp_handle_test(L, index, &stream_type));
}

uintptr_t pp_driver_green_context(lua_State *L, int index) {
    return native_of(L, pp_handle_test(L, index, &green_context_type));
}

static int open_native(lua_State *L, native_handle *object, pp_resource resource, int device) {
    object->face = pp_driver_face_get(L);
    object->resets = resets[device];
    pp_driver_inspect(resource, object->native, &object->facts);
    object->facts.device = device;
    pp_handle_open(&object->handle, NULL);
    return 1;
}

int pp_driver_new_stream(lua_State *L) {
    const pp_driver_face *face = pp_driver_face_get(L);
    pp_fields_check(L, 2, "stream option", (const char *const[]){"device", "priority", NULL});
    int device = (int)pp_field_integer(L, 2, "device", 0, 0, face->devices() - 1);
    int priority = (int)pp_field_integer(L, 2, "priority", 0, INT16_MIN, INT16_MAX);
    native_handle *stream = pp_handle_new(L, &stream_type, sizeof *stream);
    pp_driver_raise(L, face->create_stream(device, priority, &stream->native), "creating a stream");
    return open_native(L, stream, PP_RESOURCE_STREAM, device);
}

int pp_driver_new_green_context(lua_State *L) {
    const pp_driver_face *face = pp_driver_face_get(L);
    int device = pp_driver_check_device(L, 2);
    native_handle *green = pp_handle_new(L, &green_context_type, sizeof *green);
    if (face->create_green)
        pp_driver_raise(L, face->create_green(device, &green->native), "creating a green context");
    if (!green->native)
        pp_skip("needs green contexts, which api.cuda has from 12.5 on recent devices");
    return open_native(L, green, PP_RESOURCE_CONTEXT, device);
}

static int command_done(lua_State *L) {
    const command_handle *command = pp_handle_check(L, 1, NULL);
    lua_pushboolean(L, __atomic_load_n(command->mark.written, __ATOMIC_ACQUIRE));
    return 1;
}

static const pp_handle_type command_type = {.name = "command",
                                            .methods = PP_METHODS({"done", command_done, 0})};

int pp_driver_launch(lua_State *L) {
    pp_driver_facts facts;
    uintptr_t stream = check_live_stream(L, 2, &facts);
    command_handle *command = pp_handle_new(L, &command_type, sizeof *command);
    pp_driver_raise(L, pp_driver_face_get(L)->launch(stream, &facts, &command->mark), "launch");
    return 1;
}

int pp_driver_synchronize(lua_State *L) {
    pp_driver_facts facts;
    uintptr_t stream = check_live_stream(L, 2, &facts);
    pp_driver_raise(L, synchronize(pp_driver_face_get(L), stream, &facts), "synchronize");
    return 0;
}

static pp_backend_status close_hold(pp_handle *handle) {
    const hold_handle *hold = (hold_handle *)handle;
    if (hold->gate)
        hold->release(hold->gate);
    return PP_BACKEND_OK;
}

static int release_hold(lua_State *L) {
    pp_handle_close(L, pp_handle_check(L, 1, NULL));
    return 0;
}

/* Closed first, since closing anything else may wait for held work. */
static const pp_handle_type hold_type = {.name = "hold",
                                         .methods = PP_METHODS({"release", release_hold, 0}),
                                         .close = close_hold,
                                         .stage = PP_CLOSE_THREADS};

void **pp_driver_push_hold(lua_State *L, void (*release)(void *gate)) {
    hold_handle *hold = pp_handle_new(L, &hold_type, sizeof *hold);
    hold->release = release;
    pp_handle_open(&hold->handle, NULL);
    return &hold->gate;
}

int pp_driver_hold(lua_State *L) {
    const pp_driver_face *face = pp_driver_face_get(L);
    pp_driver_facts facts;
    uintptr_t stream = check_live_stream(L, 2, &facts);
    void **gate = pp_driver_push_hold(L, is_simulated() ? pp_simulator_release : face->release);
    if (is_simulated())
        *gate = pp_simulator_hold_stream(stream);
    else
        pp_driver_raise(L, face->hold(L, stream, &facts, gate), "hold");
    return 1;
}

int pp_driver_reset(lua_State *L) {
    int device = pp_driver_check_device(L, 2);
    resets[device]++;
    loss = PP_LOSS_RESET;
    pp_driver_raise(L, pp_driver_face_get(L)->reset(device), "reset");
    return 0;
}
