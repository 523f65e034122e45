#include "probe/scheduler/watchdog.h"

#include "probe/finding.h"
#include "probe/kernel.h"
#include "probe/scheduler/virtual_time.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Longer than the kernel's tick, so that parking never has to reprogram a timer. */
#define PERIOD (25 * PP_MILLISECOND)
#define HASTY_PERIOD (2 * PP_MILLISECOND)
#define CHILD_PATIENCE (3 * PP_SECOND)
#define LOOSE_PATIENCE (3 * PP_SECOND)

enum {
    MOST_STALLS = 200
};

static _Atomic unsigned stalls;

static bool is_hasty(void) {
    return stalls || pp_the_run.schedule->stall_milliseconds * PP_MILLISECOND < PERIOD;
}

uint64_t pp_watchdog_period(void) {
    return is_hasty() ? HASTY_PERIOD : PERIOD;
}

/* The C library's calls are cancellation points, and the ledger watches them. */
static void read_file(char *text, size_t size, pid_t thread, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", thread, name);
    long file = pp_kernel_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long length = pp_kernel_call(SYS_read, file, text, size - 1);
    pp_kernel_call(SYS_close, file);
    text[length > 0 ? length : 0] = '\0';
}

/* Field `number` of the thread's line in /proc, counted from its state. Empty without /proc. */
static const char *status_field(char *text, size_t size, pid_t thread, int number) {
    read_file(text, size, thread, "stat");
    const char *field = strrchr(text, ')');
    for (int index = 0; field && index <= number; index++)
        field = strchr(field + 1, ' ');
    return field ? field + 1 : "";
}

bool pp_watchdog_sees_strangers(void) {
    enum {
        THREAD_COUNT = 17,
        LOOKS = 50
    };
    pid_t process = (pid_t)pp_kernel_call(SYS_getpid);
    const pp_thread *first = pp_the_run.live[0];
    /* The main thread is counted even after it has ended. So is the caller. */
    long known =
        pp_the_run.live_count + (first->id != process) + (pp_self->ended && pp_self->id != process);
    char text[512];
    for (int look = 0; look < LOOKS; look++) {
        if (strtol(status_field(text, sizeof text, process, THREAD_COUNT), NULL, 10) <= known)
            return false;
        pp_kernel_sleep(PP_MILLISECOND << look / 10); /* one of ours may be on its way out */
    }
    return true;
}

static uint64_t time_used_by(pid_t thread) {
    /* How the kernel numbers a thread's processor-time clock. */
    clockid_t clock = (clockid_t)(~(unsigned)thread << 3 | 6);
    struct timespec used = {0};
    pp_kernel_call(SYS_clock_gettime, clock, &used);
    return (uint64_t)used.tv_sec * PP_SECOND + (uint64_t)used.tv_nsec;
}

/* Returns the name of what a sleeping thread is blocked in, or null if it is best left to it. */
static const char *blocking_call(pid_t thread, uint64_t idle) {
    char text[512];
    if (*status_field(text, sizeof text, thread, 0) != 'S')
        return NULL; /* kept from running by a busy machine, a disk or a debugger */
    read_file(text, sizeof text, thread, "syscall");
    long number = text[0] >= '0' && text[0] <= '9' ? strtol(text, NULL, 10) : -1;
    if ((number == SYS_wait4 || number == SYS_waitid) && idle < CHILD_PATIENCE)
        return NULL;
    return number == SYS_futex  ? "a futex call that is inline, or private to the C library"
           : number == SYS_read ? "read"
                                : "a system call";
}

static bool others_could_run(const pp_thread *suspect) {
    for (uint32_t index = 0; index < pp_the_run.live_count; index++)
        if (pp_the_run.live[index] != suspect && pp_turn_is_ready(pp_the_run.live[index]))
            return true;
    return pp_time_next_deadline() != PP_NEVER;
}

/* `call` is null for a thread that is computing. */
static void take_turn_from(pp_thread *suspect, const pp_watch *watch, const char *call) {
    uint32_t place = PP_PLACE_OUTSIDE;
    if (!atomic_compare_exchange_strong(&suspect->place, &place, PP_PLACE_HELD))
        return;
    bool abandoned = call && pp_kernel_now() - watch->idle_since > LOOSE_PATIENCE + CHILD_PATIENCE;
    if (pp_the_run.steps != watch->steps || !(abandoned || others_could_run(suspect))) {
        suspect->place = PP_PLACE_OUTSIDE;
        return;
    }
    if (call)
        pp_turn_note_unseen("thread %u blocked in %s", suspect->number, call);
    else
        pp_turn_note_unseen("thread %u ran on and on without a step, as a spin-wait does in code "
                            "that is not instrumented",
                            suspect->number);
    if (++stalls > MOST_STALLS)
        pp_turn_give_up();
    suspect->loose = true;
    suspect->place = PP_PLACE_LOOSE;
    pp_turn_summon(pp_turn_find_next(suspect, true), PP_SUMMONS_RUN);
}

void pp_watchdog_look(pp_watch *watch) {
    pp_thread *suspect = pp_the_run.current;
    uint64_t steps = pp_the_run.steps;
    if (suspect->place != PP_PLACE_OUTSIDE || pp_finding_current()->writer) {
        watch->suspect = NULL;
        return;
    }
    uint64_t used = time_used_by(suspect->id), now = pp_kernel_now();
    if (watch->suspect != suspect || watch->steps != steps) {
        *watch = (pp_watch){suspect, steps, used, used, now};
    } else if (used != watch->last_used) {
        watch->last_used = used;
        watch->idle_since = now;
        uint64_t patience = pp_the_run.schedule->stall_milliseconds * PP_MILLISECOND;
        if (used - watch->first_used > (stalls ? HASTY_PERIOD : patience))
            take_turn_from(suspect, watch, NULL);
    } else if (now - watch->idle_since > 3 * pp_watchdog_period()) {
        const char *call = blocking_call(suspect->id, now - watch->idle_since);
        if (call)
            take_turn_from(suspect, watch, call);
    }
}

bool pp_watchdog_await_loose(void) {
    static uint64_t steps, since;
    bool any = false;
    for (uint32_t index = 0; stalls && index < pp_the_run.live_count; index++)
        any |= pp_the_run.live[index]->loose;
    if (!any)
        return false;
    if (!since || steps != pp_the_run.steps) {
        steps = pp_the_run.steps;
        since = pp_kernel_now();
    }
    /* A deadline is waited for in real time, up to a point: the loose thread may need a sleeper. */
    uint64_t waited = pp_kernel_now() - since;
    if (waited > LOOSE_PATIENCE || waited > pp_time_next_deadline() - pp_time_now())
        return false;
    pp_kernel_sleep(PP_MILLISECOND / 10);
    return true;
}
