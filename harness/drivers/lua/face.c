#include "drivers/lua/face.h"

#include "drivers/apis.h"
#include "drivers/model/simulator.h"
#include "drivers/tap/record.h"

static const pp_driver_face *faces[PP_DRIVER_APIS + 1];

/* Returns the API's place, or the first free one. */
static const pp_driver_face **place_of(const pp_driver_api *api) {
    const pp_driver_face **face = faces;
    while (*face && (*face)->api != api)
        face++;
    return face;
}

void pp_driver_face_register(const pp_driver_face *face) {
    *place_of(face->api) = face;
}

const pp_driver_face *pp_driver_face_of(const pp_driver_api *api) {
    return *place_of(api);
}

const pp_driver_face *pp_driver_face_get(lua_State *L) {
    if (!pp_current_run.api)
        pp_raise(L, "the case has no api: add \"driver\" to the scenario's needs");
    return pp_driver_face_of(pp_current_run.api);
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
            lua_pushfstring(L, "%s (%s)", operation, pp_driver_face_get(L)->result_name(result)));
}
