#include "drivers/model/model.h"

#include "probe/fault.h"
#include "probe/finding.h"
#include "probe/lock.h"
#include "probe/schedule.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

pp_sim_call pp_sim_current;
pp_simulator_counts pp_sim_counts;

static pp_lock lock;
static bool used, shut_down;
static _Atomic uint64_t memo_epoch = 1;
static pp_sim_function *functions;

static struct {
    char call[64];
    uint64_t after, times;
} failure;

/* Sleepers block on a condition variable, so that the scheduler sees a deadlock among them. */
static pthread_mutex_t sleep_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t device_progress = PTHREAD_COND_INITIALIZER;
static _Atomic uint64_t generation;
static uint32_t sleepers;
static bool changed;

void pp_sim_lock(pp_sim_call call) {
    pp_lock_acquire(&lock);
    pp_sim_current = call;
}

pp_sim_call pp_sim_unlock(void) {
    pp_sim_call call = pp_sim_current;
    bool wake = changed && sleepers > 0;
    bool start = pp_sim_host_thread_needed();
    changed = false;
    if (wake)
        generation++;
    pp_lock_release(&lock);
    if (wake) {
        pthread_mutex_lock(&sleep_mutex);
        pthread_cond_broadcast(&device_progress);
        pthread_mutex_unlock(&sleep_mutex);
    }
    if (start)
        pp_sim_host_thread_start();
    return call;
}

void pp_sim_changed(void) {
    changed = true;
}

bool pp_sim_sleep(const struct timespec *deadline) {
    uint64_t seen = generation;
    sleepers++;
    pp_sim_call call = pp_sim_unlock();
    int error = 0;
    pthread_mutex_lock(&sleep_mutex);
    while (generation == seen && error != ETIMEDOUT)
        error = deadline ? pthread_cond_clockwait(&device_progress, &sleep_mutex, CLOCK_MONOTONIC,
                                                  deadline)
                         : pthread_cond_wait(&device_progress, &sleep_mutex);
    pthread_mutex_unlock(&sleep_mutex);
    pp_sim_lock(call);
    sleepers--;
    return error != ETIMEDOUT;
}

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

static void count(pp_sim_function *function) {
    if (!function->known) {
        function->known = true;
        function->kind = pp_call_kind_of(function->name);
        function->next = functions;
        functions = function;
    }
    function->calls++;
    pp_sim_counts.late_calls += shut_down;
}

void pp_sim_enter_control(pp_sim_call *call, const char *name) {
    *call = (pp_sim_call){.name = name, .caller = pp_owner_swap(PP_OWNER_HARNESS)};
    pp_schedule_point(&lock, true, name);
    pp_sim_lock(*call);
    used = true;
}

void pp_sim_enter(pp_sim_call *call, pp_sim_function *function) {
    pp_sim_enter_control(call, function->name);
    if (pp_sim_in_host_function())
        pp_sim_violation("a host function must not call the driver");
    if (call->caller != PP_OWNER_HARNESS)
        count(function);
    if (shut_down) {
        call->status = PP_SIM_SHUT_DOWN;
        return;
    }
    pp_sim_tick();
    if (call->caller == PP_OWNER_HARNESS ||
        !(is_asked_to_fail(function) || sweep_fails(call, function)))
        return;
    if (function->kind == PP_CALL_SYNCHRONIZE || function->kind == PP_CALL_DESTROY)
        pp_sim_current.failing = true;
    else
        call->status = PP_SIM_NO_MEMORY;
}

void pp_sim_leave(pp_sim_call *call) {
    pp_sim_settle();
    pp_sim_unlock();
    pp_owner_swap(call->caller);
}

bool pp_sim_is_shut_down(void) {
    return shut_down;
}

bool pp_sim_recall(const pp_sim_memo *memo, const void *handle) {
    return memo->handle == handle && memo->epoch == memo_epoch &&
           pp_owner_get() == PP_OWNER_HARNESS;
}

void pp_sim_remember(pp_sim_memo *memo, const void *handle, uint64_t value) {
    *memo = (pp_sim_memo){handle, value, memo_epoch};
}

void pp_sim_forget(void) {
    memo_epoch++;
}

void pp_sim_violation_after(const pp_stack *earlier, const char *earlier_text, const char *format,
                            ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char location[512];
    pp_finding_locate(location, sizeof location);
    pp_stack stack;
    pp_stack_capture(&stack);
    pp_finding_begin(PP_FINDING_VIOLATION, NULL, location, "%s: %s", pp_sim_current.name, text);
    pp_finding_note(&stack, "called at");
    if (earlier)
        pp_finding_note(earlier, "%s", earlier_text);
    pp_finding_end();
}

void pp_sim_remark(_Atomic bool *said, const char *function, const char *text) {
    if (atomic_exchange(said, true))
        return;
    pp_owner caller = pp_owner_swap(PP_OWNER_HARNESS);
    fprintf(stderr, "simulator: %s %s\n", function, text);
    pp_owner_swap(caller);
}

/* Inlined, it would turn pp_sim_allocate into calloc, which bypasses the per-thread cache. */
__attribute__((noinline)) void *pp_sim_reallocate(void *block, size_t size) {
    block = realloc(block, size);
    if (block)
        return block;
    pp_finding_begin(PP_FINDING_ERROR, NULL, NULL, "the simulator ran out of memory");
    pp_finding_end();
}

void *pp_sim_allocate(size_t size) {
    return memset(pp_sim_reallocate(NULL, size), 0, size);
}

void pp_simulator_fail(const char *call, uint64_t after, uint64_t times) {
    PP_SIM_CONTROL();
    snprintf(failure.call, sizeof failure.call, "%s", call);
    failure.after = after;
    failure.times = times;
}

uint64_t pp_simulator_calls(const char *call) {
    PP_SIM_CONTROL();
    uint64_t calls = 0;
    for (const pp_sim_function *function = functions; function; function = function->next)
        if (!call || is_named(function, call))
            calls += function->calls;
    return calls;
}

pp_simulator_counts pp_simulator_count(void) {
    PP_SIM_CONTROL();
    return pp_sim_counts;
}

void pp_simulator_shut_down(void) {
    PP_SIM_CONTROL();
    shut_down = true;
    pp_sim_forget();
    pp_sim_forgive_all();
    pp_sim_changed();
}

void pp_simulator_restore(void) {
    if (!used)
        return;
    PP_SIM_CONTROL();
    shut_down = false;
    failure.times = 0;
    pp_sim_restore_completion();
    pp_sim_restore_objects();
    for (pp_sim_function *function = functions; function; function = function->next)
        function->calls = 0;
    pp_sim_counts.submitted = pp_sim_counts.failed = pp_sim_counts.late_calls = 0;
}
