#include "drivers/model/call.h"

#include "drivers/model/capture.h"
#include "drivers/model/hardware.h"
#include "drivers/model/host_function.h"
#include "drivers/model/outage.h"
#include "drivers/model/timeline.h"
#include "probe/fault.h"
#include "probe/shortfall.h"

#include <stdio.h>
#include <string.h>

static pp_sim_function *functions;

static struct {
    char call[64];
    uint64_t after, times;
    bool at_once;
} failure;

static bool is_named(const pp_sim_function *function, const char *call) {
    return strcmp(call, pp_call_kind_names[function->kind]) == 0 ||
           pp_call_names_match(call, function->name);
}

static bool is_asked_to_fail(const pp_sim_function *function) {
    if (failure.times == 0 || !is_named(function, failure.call))
        return false;
    if (failure.after > 0) {
        failure.after--;
        return false;
    }
    failure.times--;
    pp_sim_counts.failed++;
    pp_fault_note_refusal(PP_FAULT_DRIVER, function->name);
    return true;
}

static bool sweep_fails(const pp_sim_call *call, const pp_sim_function *function) {
    if (!pp_call_kind_is_swept(function->kind))
        return false;
    pp_owner_swap(call->caller);
    bool fires = pp_fault_fires(PP_FAULT_DRIVER, function->name);
    pp_owner_swap(PP_OWNER_HARNESS);
    return fires;
}

static void enlist(pp_sim_function *function) {
    function->known = true;
    function->kind = pp_call_kind_of(function->name);
    function->news = pp_sim_news_of(function->name, function->kind);
    function->next = functions;
    functions = function;
}

void pp_sim_enter(pp_sim_call *call, pp_sim_function *function) {
    pp_sim_open(call, function->name);
    if (pp_sim_in_host_function())
        pp_sim_violation("a host function must not call the driver");
    if (!function->known)
        enlist(function);
    pp_sim_current.news = function->news;
    if (call->caller != PP_OWNER_HARNESS) {
        function->calls++;
        pp_sim_counts.late_calls += pp_sim_is_shut_down;
    }
    if (pp_call_kind_is_swept(function->kind))
        pp_shortfall_take_function(); /* it has done without */
    if (pp_sim_is_shut_down) {
        call->status = PP_SIM_SHUT_DOWN;
        return;
    }
    pp_sim_tick();
    if (call->caller == PP_OWNER_HARNESS)
        return;
    bool is_asked = is_asked_to_fail(function);
    if (!is_asked && !sweep_fails(call, function))
        return;
    if ((function->kind == PP_CALL_SYNCHRONIZE || function->kind == PP_CALL_DESTROY) &&
        !(is_asked && failure.at_once))
        pp_sim_current.failing = true;
    else
        call->status = PP_SIM_NO_MEMORY;
}

void pp_sim_leave(pp_sim_call *call) {
    pp_sim_settle();
    pp_sim_close(call);
}

void pp_sim_refuse(_Atomic bool *said, const char *function, const char *text) {
    pp_shortfall_note_function(function);
    pp_sim_remark(said, function, text);
}

void pp_simulator_fail(const char *call, uint64_t after, uint64_t times, bool at_once) {
    PP_SIM_CONTROL();
    snprintf(failure.call, sizeof failure.call, "%s", call);
    failure.after = after;
    failure.times = times;
    failure.at_once = at_once;
}

uint64_t pp_simulator_calls(const char *call) {
    PP_SIM_CONTROL();
    uint64_t calls = 0;
    for (const pp_sim_function *function = functions; function; function = function->next)
        if (!call || is_named(function, call))
            calls += function->calls;
    return calls;
}

void pp_simulator_shut_down(void) {
    PP_SIM_CONTROL();
    pp_sim_is_shut_down = true;
    pp_fault_note_loss();
    pp_sim_forget();
    pp_sim_forgive_all();
    pp_sim_changed();
}

void pp_simulator_restore(void) {
    if (!pp_sim_is_used)
        return;
    PP_SIM_CONTROL();
    pp_sim_is_shut_down = false;
    failure.times = 0;
    pp_sim_outage = (pp_sim_outages){0};
    pp_sim_restore_captures();
    pp_sim_restore_completion();
    pp_sim_restore_memory();
    pp_sim_restore_objects();
    pp_sim_restore_timeline();
    pp_sim_restore_hardware();
    for (pp_sim_function *function = functions; function; function = function->next)
        function->calls = 0;
    pp_sim_counts.submitted = pp_sim_counts.failed = pp_sim_counts.late_calls = 0;
}
