/* Clocks, sleeps and yields. */
#include "probe/finding.h"
#include "probe/interpose/interruption.h"
#include "probe/interpose/real.h"
#include "probe/kernel.h"
#include "probe/scheduler/turn.h"
#include "probe/scheduler/virtual_time.h"

#include <errno.h>
#include <threads.h>

/* The processor time of this many steps is far more than the program's own would be. */
enum {
    COSTLY_STEPS = 100 * 1000
};

static void note_processor_clock(void) {
    if (*pp_controlled && pp_the_run.steps > COSTLY_STEPS &&
        !pp_the_run.schedule->result.time.alarm)
        pp_time_note_alarm(0);
}

static int read_clock(clockid_t clock, struct timespec *time, uintptr_t caller) {
    if (!*pp_controlled || !pp_time_covers(clock)) {
        note_processor_clock();
        return PP_REAL(clock_gettime)(clock, time);
    }
    if (pp_turn_coasts()) {
        *time = pp_time_shown(clock);
        return 0;
    }
    pp_thread *self = pp_turn_enter();
    if (!self)
        return PP_REAL(clock_gettime)(clock, time);
    pp_turn_step(self, (pp_step){PP_STEP_POLL, "reads the clock", NULL, caller, false});
    pp_time_note_reading(self);
    *time = pp_time_shown(clock);
    pp_turn_leave(self);
    return 0;
}

PP_INTERPOSER clock_t clock(void) {
    note_processor_clock();
    return PP_ORIGINAL(clock)();
}

PP_INTERPOSER int clock_gettime(clockid_t clock, struct timespec *time) {
    return read_clock(clock, time, PP_CALLER);
}

PP_INTERPOSER int timespec_get(struct timespec *time, int base) {
    return base == TIME_UTC && read_clock(CLOCK_REALTIME, time, PP_CALLER) == 0 ? base : 0;
}

PP_INTERPOSER int gettimeofday(struct timeval *time, void *zone) {
    struct timespec now;
    if (zone)
        *(struct timezone *)zone = (struct timezone){0};
    read_clock(CLOCK_REALTIME, &now, PP_CALLER);
    TIMESPEC_TO_TIMEVAL(time, &now);
    return 0;
}

PP_INTERPOSER time_t time(time_t *result) {
    struct timespec now;
    read_clock(CLOCK_REALTIME_COARSE, &now, PP_CALLER);
    if (result)
        *result = now.tv_sec;
    return now.tv_sec;
}

/* Leaves errno alone, as clock_nanosleep does. */
static bool is_interrupted(clockid_t clock, int flags, const struct timespec *time) {
    if (!pp_interruption_looms() || !time ||
        !(flags & TIMER_ABSTIME ? pp_deadline_is_ahead(clock, time) : pp_span_is_ahead(time)))
        return false;
    int error = errno;
    bool struck = pp_interruption_strikes("a sleep", NULL);
    errno = error;
    return struck;
}

static int sleep_on(clockid_t clock, int flags, const struct timespec *time, struct timespec *left,
                    uintptr_t caller) {
    if (is_interrupted(clock, flags, time)) {
        if (left && !(flags & TIMER_ABSTIME))
            *left = *time;
        return EINTR;
    }
    bool valid = time && pp_time_is_valid(time) && time->tv_sec >= 0 && pp_time_covers(clock);
    pp_thread *self = valid ? pp_turn_enter() : NULL;
    if (!self)
        return PP_REAL(clock_nanosleep)(clock, flags, time, left);
    uint64_t deadline = flags & TIMER_ABSTIME ? pp_time_at(clock, time) : pp_time_after(time);
    for (bool over = false; self; self = over ? NULL : pp_turn_enter()) {
        pp_turn_sleep(self, deadline, caller);
        over = deadline <= pp_the_run.now;
        pp_turn_leave(self);
        pp_turn_test_cancel(self);
    }
    return 0;
}

static int sleep_for(const struct timespec *span, struct timespec *left, uintptr_t caller) {
    int error = sleep_on(CLOCK_MONOTONIC, 0, span, left, caller);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

PP_INTERPOSER int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                                  struct timespec *left) {
    return sleep_on(clock, flags, time, left, PP_CALLER);
}

PP_INTERPOSER int nanosleep(const struct timespec *span, struct timespec *left) {
    return sleep_for(span, left, PP_CALLER);
}

PP_INTERPOSER int usleep(useconds_t microseconds) {
    struct timespec span = pp_kernel_timespec(microseconds * UINT64_C(1000));
    return sleep_for(&span, NULL, PP_CALLER);
}

PP_INTERPOSER unsigned sleep(unsigned seconds) {
    struct timespec span = {.tv_sec = seconds};
    return sleep_for(&span, &span, PP_CALLER) == 0 ? 0 : (unsigned)span.tv_sec;
}

PP_INTERPOSER int thrd_sleep(const struct timespec *span, struct timespec *left) {
    int error = sleep_on(CLOCK_MONOTONIC, 0, span, left, PP_CALLER);
    return !error ? 0 : error == EINTR ? -1 : -2;
}

static bool handles_any_signal(void) {
    struct sigaction action;
    for (int number = 1; number < NSIG; number++)
        if ((number == SIGINT || pp_signal_may_wake(number)) &&
            sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
            action.sa_handler != SIG_IGN)
            return true;
    return false;
}

/* With no handler to end it, this is how a thread idles for good. */
PP_INTERPOSER int pause(void) {
    for (pp_thread *self; *pp_controlled && !handles_any_signal() && (self = pp_turn_enter());) {
        pp_turn_wait(self, (pp_step){PP_STEP_CALL, "pauses", NULL, PP_CALLER, false},
                     (pp_wait){"a signal", NULL, PP_NEVER, .cancellable = true, .posted = true});
        pp_turn_leave(self);
        pp_turn_test_cancel(self);
    }
    return PP_ORIGINAL(pause)();
}

static int yield(uintptr_t caller) {
    if (!*pp_controlled)
        return PP_REAL(sched_yield)();
    if (!pp_turn_coasts())
        pp_turn_call((pp_step){PP_STEP_POLL, "yields", NULL, caller, false});
    return 0;
}

PP_INTERPOSER int sched_yield(void) {
    return yield(PP_CALLER);
}

PP_INTERPOSER void thrd_yield(void) {
    yield(PP_CALLER);
}
