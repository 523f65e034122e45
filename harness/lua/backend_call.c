#include "lua/backend_call.h"

#include "drivers/model/simulator.h"
#include "loader/loader.h"
#include "lua/backend_error.h"
#include "lua/failure.h"
#include "probe/ending.h"
#include "probe/fault.h"
#include "probe/finding.h"

pp_call pp_call_begin(pp_owner owner) {
    pp_loader_take_explanation();
    pp_simulator_take_refusal();
    return (pp_call){.faults = pp_fault_refusals(), .outer = pp_owner_swap(owner)};
}

/* A fault may also surface in a later call than the one it struck, or on another thread. */
static bool answers_fault(const pp_call *call, pp_backend_status status) {
    uint64_t faults = pp_fault_refusals();
    bool for_want_of_resources = status == PP_BACKEND_NO_MEMORY || status == PP_BACKEND_EXHAUSTED ||
                                 status == PP_BACKEND_DRIVER;
    return faults > call->faults || (faults > 0 && for_want_of_resources);
}

/* An error that comes of what the simulator lacks says nothing about the backend. */
static void excuse_refusal(pp_backend_status status) {
    const char *function = pp_simulator_take_refusal();
    if (!function || (status != PP_BACKEND_DRIVER && status != PP_BACKEND_UNSUPPORTED &&
                      status != PP_BACKEND_FAILED))
        return;
    pp_finding_begin(PP_FINDING_INCONCLUSIVE, NULL, NULL,
                     "the backend needs %s, which the simulator lacks; try --driver system",
                     function);
    pp_finding_end();
}

bool pp_call_repeats(pp_call *call, pp_backend_status status) {
    if (status != PP_BACKEND_OK)
        pp_ending_note_error();
    if (status != PP_BACKEND_OK && !call->repeated && answers_fault(call, status)) {
        call->repeated = true;
        pp_fault_disarm();
        pp_loader_take_explanation();
        return true;
    }
    pp_owner_swap(call->outer);
    excuse_refusal(status);
    return false;
}

void pp_call_raise(lua_State *L, pp_backend_status status, const char *operation) {
    if (status == PP_BACKEND_OK)
        return;
    if ((unsigned)status > PP_BACKEND_FAILED)
        pp_fail(NULL, "%s returned %d, which is not a pp_backend_status", operation, (int)status);
    const char *explanation = pp_loader_take_explanation();
    lua_createtable(L, 0, 2);
    lua_pushstring(L, pp_status_names[status]);
    lua_setfield(L, -2, "status");
    lua_pushfstring(L, "%s returned the error '%s'%s%s", operation, pp_status_names[status],
                    explanation[0] ? ": " : "", explanation);
    lua_setfield(L, -2, "message");
    pp_call_push_metatable(L);
    lua_setmetatable(L, -2);
    lua_error(L);
}
