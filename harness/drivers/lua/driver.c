/* t:driver(), and the capabilities that depend on the drivers. */
#include "drivers/lua/driver.h"

#include "drivers/tap/record.h"
#include "drivers/model/simulator.h"

#include <pthread.h>
#include <string.h>

static const char *missing[2];

static void load_cuda(void) {
    missing[0] = pp_cuda_face.load();
}

static void load_level_zero(void) {
    missing[1] = pp_level_zero_face.load();
}

static const char *lacks_api(pp_case_api api) {
    static pthread_once_t once[] = {PTHREAD_ONCE_INIT, PTHREAD_ONCE_INIT};
    bool is_level_zero = api == PP_CASE_API_LEVEL_ZERO;
    pthread_once(&once[is_level_zero], is_level_zero ? load_level_zero : load_cuda);
    return missing[is_level_zero];
}

static const char *lacks(const char *capability) {
    if (strcmp(capability, "simulator") == 0)
        return pp_current_run.settings.system_driver ? "this run uses the system's driver" : NULL;
    if (strcmp(capability, "driver") == 0)
        return NULL; /* such a case has an `api`, and is asked for that */
    return lacks_api(strcmp(capability, "api.cuda") == 0 ? PP_CASE_API_CUDA
                                                         : PP_CASE_API_LEVEL_ZERO);
}

static const pp_driver_face *face_of_case(void) {
    return pp_current_run.api == PP_CASE_API_CUDA ? &pp_cuda_face : &pp_level_zero_face;
}

const pp_driver_face *pp_driver_face_get(lua_State *L) {
    if (pp_current_run.api == PP_CASE_API_NONE)
        pp_raise(L, "the case has no api: add \"driver\" to the scenario's needs");
    return face_of_case();
}

bool pp_driver_inspect(pp_resource resource, uintptr_t handle, pp_driver_facts *facts) {
    return pp_current_run.settings.system_driver ? pp_tap_inspect(resource, handle, facts)
                                                 : pp_simulator_inspect(resource, handle, facts);
}

int pp_driver_check_device(lua_State *L, int index) {
    return (int)pp_check_range(L, index, 0, pp_driver_face_get(L)->devices() - 1);
}

void pp_driver_raise(lua_State *L, int result, const char *operation) {
    if (result != 0)
        pp_call_raise(
            L, PP_BACKEND_DRIVER,
            lua_pushfstring(L, "%s (%s)", operation, face_of_case()->result_name(result)));
}

static int api(lua_State *L) {
    lua_pushstring(L, face_of_case()->name);
    return 1;
}

static int devices(lua_State *L) {
    lua_pushinteger(L, face_of_case()->devices());
    return 1;
}

static int context(lua_State *L) {
    uintptr_t handle = 0;
    pp_driver_raise(L, face_of_case()->context(pp_driver_check_device(L, 2), &handle), "context");
    lua_pushinteger(L, (lua_Integer)handle);
    return 1;
}

static int current(lua_State *L) {
    const pp_driver_face *face = face_of_case();
    int device = -1;
    uintptr_t handle = 0;
    if (face->current)
        pp_driver_raise(L, face->current(&device, &handle), "current");
    device < 0 ? lua_pushnil(L) : lua_pushinteger(L, device);
    handle == 0 ? lua_pushnil(L) : lua_pushinteger(L, (lua_Integer)handle);
    return 2;
}

static int set_current(lua_State *L) {
    const pp_driver_face *face = face_of_case();
    if (!face->set_current)
        pp_raise(L, "only CUDA has a current device");
    uintptr_t green = pp_driver_green_context(L, 2);
    int device = green || lua_isnoneornil(L, 2) ? -1 : pp_driver_check_device(L, 2);
    pp_driver_raise(L, face->set_current(green, device), "set_current");
    return 0;
}

static int priorities(lua_State *L) {
    int lowest = 0, highest = 0;
    pp_driver_raise(L, face_of_case()->priorities(&lowest, &highest), "priorities");
    lua_pushinteger(L, lowest);
    lua_pushinteger(L, highest);
    return 2;
}

static void set_integer(lua_State *L, const char *name, lua_Integer value) {
    lua_pushinteger(L, value);
    lua_setfield(L, -2, name);
}

static void set_boolean(lua_State *L, const char *name, bool value) {
    lua_pushboolean(L, value);
    lua_setfield(L, -2, name);
}

/* Pushes nil, or a table with what streams and events have in common. */
static bool push_facts(lua_State *L, pp_resource resource, pp_driver_facts *facts) {
    if (!pp_driver_inspect(resource, (uintptr_t)luaL_checkinteger(L, 2), facts)) {
        lua_pushnil(L);
        return false;
    }
    lua_createtable(L, 0, 8);
    set_integer(L, "id", (lua_Integer)facts->id);
    set_integer(L, "context", (lua_Integer)facts->context);
    if (facts->device >= 0)
        set_integer(L, "device", facts->device);
    return true;
}

static int inspect_stream(lua_State *L) {
    pp_driver_facts facts;
    if (!push_facts(L, PP_RESOURCE_STREAM, &facts))
        return 1;
    set_boolean(L, "green", facts.green);
    set_boolean(L, "non_blocking", facts.non_blocking);
    set_boolean(L, "in_order", facts.in_order);
    set_integer(L, "priority", facts.priority);
    return 1;
}

static int inspect_event(lua_State *L) {
    pp_driver_facts facts;
    if (!push_facts(L, PP_RESOURCE_EVENT, &facts))
        return 1;
    set_boolean(L, "host_visible", facts.host_visible);
    set_boolean(L, "profiling", facts.profiling);
    if (facts.pool) {
        set_integer(L, "pool", (lua_Integer)facts.pool);
        set_integer(L, "index", facts.index);
    }
    return 1;
}

static const pp_handle_type driver_type = {
    .name = "driver",
    .methods = (const luaL_Reg[]){{"api", api},
                                  {"devices", devices},
                                  {"context", context},
                                  {"current", current},
                                  {"set_current", set_current},
                                  {"priorities", priorities},
                                  {"inspect_stream", inspect_stream},
                                  {"inspect_event", inspect_event},
                                  {"stream", pp_driver_new_stream},
                                  {"green_context", pp_driver_new_green_context},
                                  {"launch", pp_driver_launch},
                                  {"hold", pp_driver_hold},
                                  {"synchronize", pp_driver_synchronize},
                                  {"reset", pp_driver_reset},
                                  {"call", pp_driver_call},
                                  {"status", pp_driver_status},
                                  {NULL, NULL}},
};

static int new_driver(lua_State *L) {
    pp_driver_face_get(L)->devices();
    pp_handle_new(L, &driver_type, sizeof(pp_handle));
    return 1;
}

static void end(void) {
    if (!pp_current_run.settings.system_driver)
        pp_simulator_restore();
    if (pp_current_run.api != PP_CASE_API_NONE && face_of_case()->end_run)
        face_of_case()->end_run();
}

static const luaL_Reg methods[] = {{"driver", new_driver}, {NULL, NULL}};
static const char *const capabilities[] = {"driver", "simulator", "api.cuda", "api.level-zero",
                                           NULL};

PP_LUA_EXTENSION(.methods = methods, .capabilities = capabilities, .lacks = lacks, .end = end)
