#include "probe/scheduler/watchdog.h"

#include "clock/suspension.h"
#include "probe/binary/inline_calls.h"
#include "probe/binary/spins.h"
#include "probe/finding.h"
#include "probe/kernel.h"
#include "probe/scheduler/kernel_view.h"
#include "probe/scheduler/virtual_time.h"

/* Longer than the kernel's tick, so that parking never has to reprogram a timer. */
#define PERIOD (25 * PP_MILLISECOND)
#define HASTY_PERIOD (2 * PP_MILLISECOND)
/* How long a thread may keep its turn while it waits for a child process. */
#define CHILD_PATIENCE (3 * PP_SECOND)
/* How long to wait for a loose thread when nothing else can run. */
#define LOOSE_PATIENCE (3 * PP_SECOND)

enum {
    MOST_STALLS = 200 /* turns taken away, after which the run is given up */
};

static const char futex_call[] = "a futex call";
static _Atomic unsigned stalls;

static bool is_hasty(void) {
    return stalls || pp_the_run.schedule->stall_milliseconds * PP_MILLISECOND < PERIOD;
}

uint64_t pp_watchdog_period(void) {
    return is_hasty() || pp_the_run.schedule->spins.unpaused ? HASTY_PERIOD : PERIOD;
}

/* Returns the name of what a sleeping thread is blocked in, or null if it is best left to it. */
static const char *blocking_call(pid_t thread, uint64_t idle) {
    long number;
    if (!pp_sleeps_in_kernel(thread, &number))
        return NULL; /* kept from running by a busy machine, a disk or a debugger */
    /* A death test's parent reads a pipe until its child has gone. */
    bool for_child = number == SYS_wait4 || number == SYS_waitid ||
                     (number != SYS_futex && !is_hasty() && pp_has_child());
    if (for_child && idle < CHILD_PATIENCE)
        return NULL;
    return number == SYS_futex ? futex_call : number == SYS_read ? "read" : "a system call";
}

bool pp_watchdog_others_could_run(const pp_thread *suspect) {
    for (uint32_t index = 0; index < pp_the_run.live_count; index++) {
        const pp_thread *thread = pp_the_run.live[index];
        if (thread != suspect && (pp_thread_is_ready(thread) || pp_spins_can_rouse(thread)))
            return true;
    }
    return pp_time_next_deadline() != PP_NEVER;
}

static bool hold(pp_thread *suspect) {
    uint32_t place = PP_PLACE_OUTSIDE;
    return atomic_compare_exchange_strong(&suspect->place, &place, PP_PLACE_HELD);
}

/* Has the thread find out whether it spins. Returns whether it is doing so just now. */
static bool question(pp_thread *suspect, const pp_watch *watch) {
    if (!hold(suspect))
        return true;
    bool busy = pp_the_run.steps != watch->steps || pp_spins_suspect(suspect, watch->first_used);
    suspect->place = PP_PLACE_OUTSIDE;
    return busy;
}

/* `call` is null for a thread that is computing. */
static pp_thread *take_turn_from(pp_thread *suspect, const pp_watch *watch, const char *call) {
    if (!hold(suspect))
        return NULL;
    bool abandoned = call && watch->awake - watch->idle_since > LOOSE_PATIENCE + CHILD_PATIENCE;
    if (pp_the_run.steps != watch->steps || !(abandoned || pp_watchdog_others_could_run(suspect))) {
        suspect->place = PP_PLACE_OUTSIDE;
        return NULL;
    }
    const char *obstacle = pp_inline_calls_obstacle();
    if (call == futex_call)
        pp_run_note_unseen("thread %u blocked in %s: %s", suspect->number, call,
                           obstacle ? obstacle : "the C library made it for itself");
    else if (call)
        pp_run_note_unseen("thread %u blocked in %s", suspect->number, call);
    else
        pp_run_note_unseen("thread %u ran on and on without a step, in code that is not "
                           "instrumented and is no simple spin loop",
                           suspect->number);
    if (++stalls > MOST_STALLS)
        pp_run_give_up();
    suspect->loose = true;
    suspect->place = PP_PLACE_LOOSE;
    return suspect;
}

pp_thread *pp_watchdog_look(pp_watch *watch) {
    pp_thread *suspect = pp_the_run.current;
    uint64_t steps = pp_the_run.steps;
    if (suspect->place != PP_PLACE_OUTSIDE || pp_finding_current()->writer) {
        watch->suspect = NULL;
        return NULL;
    }
    uint64_t used = pp_time_used_by(suspect->id), now = pp_kernel_now();
    watch->idle_since += pp_overslept(&watch->awake, now);
    if (watch->suspect != suspect || watch->steps != steps) {
        *watch = (pp_watch){suspect, steps, used, used, now, now};
        if (pp_the_run.schedule->spins.unpaused)
            question(suspect, watch);
    } else if (used != watch->last_used) {
        watch->last_used = used;
        watch->idle_since = now;
        /* A loop that only polls and counts gives way by itself, a little sooner. */
        uint64_t patience = pp_the_run.schedule->stall_milliseconds * PP_MILLISECOND / 4 * 5;
        if (!question(suspect, watch) &&
            used - watch->first_used > (stalls ? HASTY_PERIOD : patience))
            return take_turn_from(suspect, watch, NULL);
    } else if (now - watch->idle_since > 3 * (is_hasty() ? HASTY_PERIOD : PERIOD)) {
        const char *call = blocking_call(suspect->id, now - watch->idle_since);
        if (call)
            return take_turn_from(suspect, watch, call);
    }
    return NULL;
}

bool pp_watchdog_await_loose(void) {
    static uint64_t steps, since, awake;
    bool any = false;
    for (uint32_t index = 0; stalls && index < pp_the_run.live_count; index++)
        any |= pp_the_run.live[index]->loose;
    if (!any)
        return false;
    uint64_t now = pp_kernel_now();
    since += since ? pp_overslept(&awake, now) : 0;
    if (!since || steps != pp_the_run.steps) {
        steps = pp_the_run.steps;
        since = awake = now;
    }
    /* A deadline is waited for in real time, up to a point: the loose thread may need a sleeper. */
    uint64_t waited = now - since;
    if (waited > LOOSE_PATIENCE || waited > pp_time_next_deadline() - pp_the_run.now)
        return false;
    pp_kernel_sleep(PP_MILLISECOND / 10);
    return true;
}
