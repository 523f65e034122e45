/* t:driver(), and the capabilities that depend on the drivers. */
#include "drivers/apis.h"
#include "drivers/lua/driver_calls.h"
#include "drivers/lua/driver_capture.h"
#include "drivers/lua/driver_objects.h"
#include "drivers/lua/simulator.h"

#include <pthread.h>
#include <string.h>

static struct {
    pthread_once_t once;
    const char *missing;
} loads[PP_DRIVER_APIS];
static _Thread_local int loading; /* pthread_once passes no argument */

static void load(void) {
    const pp_driver_api *api = pp_driver_apis[loading];
    loads[loading].missing = api->unbuilt ? api->unbuilt : pp_driver_face_of(api)->load();
}

static const char *lacks(const char *capability) {
    if (strcmp(capability, "simulator") == 0)
        return pp_current_run.settings.system_driver ? "this run uses the system's driver" : NULL;
    for (loading = 0; loading < PP_DRIVER_APIS; loading++) {
        if (strcmp(capability, pp_driver_apis[loading]->capability) == 0) {
            pthread_once(&loads[loading].once, load);
            return loads[loading].missing;
        }
    }
    return NULL; /* "driver": such a case has an `api`, and is asked for that */
}

static int api(lua_State *L) {
    lua_pushstring(L, pp_current_run.api->name);
    return 1;
}

static int devices(lua_State *L) {
    lua_pushinteger(L, pp_driver_face_get(L)->devices());
    return 1;
}

static int context(lua_State *L) {
    uintptr_t handle = 0;
    pp_driver_raise(L, pp_driver_face_get(L)->context(pp_driver_check_device(L, 2), &handle),
                    "context");
    lua_pushinteger(L, (lua_Integer)handle);
    return 1;
}

static int current(lua_State *L) {
    const pp_driver_face *face = pp_driver_face_get(L);
    int device = -1;
    uintptr_t handle = 0;
    if (face->current)
        pp_driver_raise(L, face->current(&device, &handle), "current");
    device < 0 ? lua_pushnil(L) : lua_pushinteger(L, device);
    handle == 0 ? lua_pushnil(L) : lua_pushinteger(L, (lua_Integer)handle);
    return 2;
}

/* A bit for each device. It outlives a run of a body, as a CUDA runtime's memory of it does. */
static _Thread_local uint64_t once_current;

static int set_current(lua_State *L) {
    const pp_driver_face *face = pp_driver_face_get(L);
    if (!face->set_current)
        pp_raise(L, "only CUDA has a current device");
    uintptr_t green = pp_driver_green_context(L, 2);
    int device = green || lua_isnoneornil(L, 2) ? -1 : pp_driver_check_device(L, 2);
    pp_driver_raise(L, face->set_current(green, device), "set_current");
    uintptr_t handle;
    if (face->current(&device, &handle) == 0 && device >= 0 && device < 64)
        once_current |= UINT64_C(1) << device;
    return 0;
}

static int was_current(lua_State *L) {
    int device = pp_driver_check_device(L, 2);
    lua_pushboolean(L, device < 64 && (once_current >> device & 1));
    return 1;
}

static int priorities(lua_State *L) {
    int lowest = 0, highest = 0;
    pp_driver_raise(L, pp_driver_face_get(L)->priorities(&lowest, &highest), "priorities");
    lua_pushinteger(L, lowest);
    lua_pushinteger(L, highest);
    return 2;
}

/* Pushes nil, or a table with what streams and events have in common. */
static bool push_facts(lua_State *L, pp_resource resource, pp_driver_facts *facts) {
    if (!pp_driver_inspect(resource, (uintptr_t)luaL_checkinteger(L, 2), facts)) {
        lua_pushnil(L);
        return false;
    }
    lua_createtable(L, 0, 8);
    pp_field_set_integer(L, "id", (lua_Integer)facts->id);
    pp_field_set_integer(L, "context", (lua_Integer)facts->context);
    if (facts->device >= 0)
        pp_field_set_integer(L, "device", facts->device);
    return true;
}

static int inspect_stream(lua_State *L) {
    pp_driver_facts facts;
    if (!push_facts(L, PP_RESOURCE_STREAM, &facts))
        return 1;
    pp_field_set_boolean(L, "green", facts.green);
    pp_field_set_boolean(L, "non_blocking", facts.non_blocking);
    pp_field_set_boolean(L, "in_order", facts.in_order);
    pp_field_set_integer(L, "priority", facts.priority);
    return 1;
}

static int inspect_event(lua_State *L) {
    pp_driver_facts facts;
    if (!push_facts(L, PP_RESOURCE_EVENT, &facts))
        return 1;
    pp_field_set_boolean(L, "host_visible", facts.host_visible);
    pp_field_set_boolean(L, "profiling", facts.profiling);
    if (facts.pool) {
        pp_field_set_integer(L, "pool", (lua_Integer)facts.pool);
        pp_field_set_integer(L, "index", facts.index);
    }
    return 1;
}

static const pp_handle_type driver_type = {
    .name = "driver",
    .methods = PP_METHODS(
        {"api", api, 0}, {"devices", devices, 0}, {"context", context, 1}, {"current", current, 0},
        {"set_current", set_current, 1}, {"was_current", was_current, 1},
        {"priorities", priorities, 0}, {"inspect_stream", inspect_stream, 1},
        {"inspect_event", inspect_event, 1}, {"stream", pp_driver_new_stream, 1},
        {"green_context", pp_driver_new_green_context, 1}, {"launch", pp_driver_launch, 1},
        {"hold", pp_driver_hold, 1}, {"synchronize", pp_driver_synchronize, 1},
        {"reset", pp_driver_reset, 1}, {"capture", pp_driver_capture, 1},
        {"capture_mode", pp_driver_capture_mode, 1}, {"call", pp_driver_call, PP_ANY_NUMBER},
        {"status", pp_driver_status, PP_ANY_NUMBER}),
};

static int new_driver(lua_State *L) {
    pp_driver_face_get(L)->devices();
    pp_handle_new(L, &driver_type, sizeof(pp_handle));
    return 1;
}

static void end(void) {
    pp_driver_objects_end_run();
    if (!pp_current_run.settings.system_driver)
        pp_driver_restore_simulator();
    const pp_driver_face *face = pp_driver_face_of(pp_current_run.api);
    if (face && face->end_run)
        face->end_run();
}

static const char *capabilities[2 + PP_DRIVER_APIS + 1] = {"driver", "simulator"};

__attribute__((constructor)) static void name_capabilities(void) {
    for (int index = 0; index < PP_DRIVER_APIS; index++)
        capabilities[2 + index] = pp_driver_apis[index]->capability;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"driver", new_driver, 0}), .capabilities = capabilities,
                 .lacks = lacks, .end = end)
