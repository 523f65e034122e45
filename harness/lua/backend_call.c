#include "lua/backend_call.h"

#include "contract/component.h"
#include "loader/loader.h"
#include "lua/backend_error.h"
#include "lua/failure.h"
#include "probe/ending.h"
#include "probe/fault.h"
#include "probe/finding.h"
#include "probe/shortfall.h"

#include <string.h>

static _Thread_local pp_call_text latest;

pp_call pp_call_begin(pp_owner owner, const char *expression) {
    pp_call_text outer_text = latest;
    latest = (pp_call_text){expression, owner, true};
    pp_loader_take_explanation();
    pp_shortfall_take_function();
    return (pp_call){
        .faults = pp_fault_refusals(), .outer = pp_owner_swap(owner), .outer_text = outer_text};
}

/* A binding calls `backend()->NAME(...)`, or a function of its own whose name begins with NAME. */
static bool calls(const char *expression, const char *name) {
    size_t length = strlen(name);
    const char *arrow = strstr(expression, ")->");
    if (!arrow)
        return strncmp(expression, name, length) == 0;
    return strncmp(arrow + strlen(")->"), name, length) == 0 &&
           arrow[strlen(")->") + length] == '(';
}

static pp_entry find_entry(void) {
    for (const pp_component *const *each = pp_components; latest.expression && *each; each++) {
        for (const pp_component_function *function = (*each)->functions;
             (*each)->owner == latest.owner && function->name; function++) {
            const char *clause =
                function->failure_clause ? function->failure_clause : (*each)->failure_clause;
            if (calls(latest.expression, function->name))
                return (pp_entry){function->name, latest.under_way ? clause : NULL};
        }
    }
    return (pp_entry){0};
}

__attribute__((constructor)) static void register_finder(void) {
    pp_fault_set_entry_finder(find_entry);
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
    const char *function = pp_shortfall_take_function();
    if (!function || (status != PP_BACKEND_DRIVER && status != PP_BACKEND_UNSUPPORTED &&
                      status != PP_BACKEND_FAILED))
        return;
    pp_finding_begin(PP_FINDING_INCONCLUSIVE, NULL, NULL, PP_FINDING_LACK, "the backend", function);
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
    latest.under_way = false;
    if (call->outer_text.under_way)
        latest = call->outer_text;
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
