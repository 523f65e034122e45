#include "drivers/lua/driver_calls.h"

#include "drivers/lua/face.h"
#include "text/suggest.h"

#include <string.h>

typedef union result_slot {
    uintptr_t handle;
    int32_t integer;
    float number;
} result_slot;

typedef struct prepared_call {
    const pp_driver_function *function;
    uintptr_t arguments[PP_DRIVER_MOST_ARGUMENTS];
    result_slot results[PP_DRIVER_MOST_ARGUMENTS];
} prepared_call;

static const pp_driver_function *check_function(lua_State *L, int index) {
    pp_suggestion suggestion = {.wrong = luaL_checkstring(L, index)};
    for (const pp_driver_function *each = pp_driver_face_get(L)->functions; each->name; each++) {
        if (strcmp(each->name, suggestion.wrong) == 0)
            return each;
        pp_suggestion_offer(&suggestion, each->name);
    }
    pp_raise_unknown(L, "driver function", suggestion.wrong, suggestion.nearest);
}

static void prepare(lua_State *L, prepared_call *call) {
    *call = (prepared_call){.function = check_function(L, 2)};
    int next = 3;
    for (size_t index = 0; call->function->signature[index]; index++) {
        char letter = call->function->signature[index];
        call->arguments[index] = letter == 'i'   ? (uintptr_t)luaL_checkinteger(L, next++)
                                 : letter == 'd' ? (uintptr_t)pp_driver_check_device(L, next++)
                                                 : (uintptr_t)&call->results[index];
    }
    if (lua_gettop(L) >= next)
        pp_raise(L, "%s takes %d argument%s here", call->function->name, next - 3,
                 next == 4 ? "" : "s");
}

/* Returns the API's result. A call that a sweep fails is repeated, as a backend's would be. */
static int make(const prepared_call *call) {
    int result = 0;
    PP_CALL_AS(PP_OWNER_OTHER, (result = call->function->call(call->arguments)) == 0
                                   ? PP_BACKEND_OK
                                   : PP_BACKEND_FAILED);
    return result;
}

int pp_driver_call(lua_State *L) {
    prepared_call call;
    prepare(L, &call);
    pp_driver_raise(L, make(&call), call.function->name);
    int top = lua_gettop(L);
    for (size_t index = 0; call.function->signature[index]; index++) {
        char letter = call.function->signature[index];
        if (letter == 'H')
            lua_pushinteger(L, (lua_Integer)call.results[index].handle);
        else if (letter == 'I')
            lua_pushinteger(L, call.results[index].integer);
        else if (letter == 'F')
            lua_pushnumber(L, call.results[index].number);
    }
    return lua_gettop(L) - top;
}

int pp_driver_status(lua_State *L) {
    prepared_call call;
    prepare(L, &call);
    lua_pushstring(L, pp_driver_face_get(L)->result_name(make(&call)));
    return 1;
}
