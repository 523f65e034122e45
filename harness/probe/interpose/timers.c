/* The kernel's timers keep real time, in which a scheduled program is slow. They work as ever, but
 * the explorer is told, so that it does not take a watchdog's bark for a failure. */
#include "probe/interpose/real.h"
#include "probe/kernel.h"
#include "probe/scheduler/virtual_time.h"

#include <sys/param.h>
#include <sys/timerfd.h>

/* A time that is absolute came from a virtual clock, so the kernel may find it due at once. */
static void note_timer(struct timespec first, bool absolute) {
    if (!*pp_controlled || (!first.tv_sec && !first.tv_nsec))
        return;
    uint64_t seconds = MIN((uint64_t)first.tv_sec, UINT32_MAX);
    pp_time_note_alarm(absolute ? 0 : seconds * PP_SECOND + (uint64_t)first.tv_nsec);
}

PP_INTERPOSER unsigned alarm(unsigned seconds) {
    note_timer((struct timespec){.tv_sec = seconds}, false);
    return PP_ORIGINAL(alarm)(seconds);
}

PP_INTERPOSER useconds_t ualarm(useconds_t first, useconds_t interval) {
    note_timer(pp_kernel_timespec(first * UINT64_C(1000)), false);
    return PP_ORIGINAL(ualarm)(first, interval);
}

PP_INTERPOSER int setitimer(__itimer_which_t which, const struct itimerval *times,
                            struct itimerval *previous) {
    if (times)
        note_timer((struct timespec){times->it_value.tv_sec, times->it_value.tv_usec * 1000},
                   false);
    return PP_ORIGINAL(setitimer)(which, times, previous);
}

PP_INTERPOSER int timer_settime(timer_t timer, int flags, const struct itimerspec *times,
                                struct itimerspec *previous) {
    if (times)
        note_timer(times->it_value, flags & TIMER_ABSTIME);
    return PP_ORIGINAL(timer_settime)(timer, flags, times, previous);
}

PP_INTERPOSER int timerfd_settime(int timer, int flags, const struct itimerspec *times,
                                  struct itimerspec *previous) {
    if (times)
        note_timer(times->it_value, flags & TFD_TIMER_ABSTIME);
    return PP_ORIGINAL(timerfd_settime)(timer, flags, times, previous);
}
