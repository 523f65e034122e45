#include "probe/interpose/interruption.h"

#include "probe/interpose/real.h"
#include "probe/kernel.h"
#include "probe/scheduler/virtual_time.h"

#include <errno.h>
#include <poll.h>

/* Enough to catch a wait that is tried again only once. The call after these really blocks, so a
 * loop that tries until it succeeds gets on. */
enum {
    MOST_IN_A_ROW = 2
};

static _Thread_local unsigned in_a_row;

bool pp_interruption_wakes(const char *call) {
    bool wakes = in_a_row < MOST_IN_A_ROW && pp_fault_fires(PP_FAULT_SIGNAL, call);
    in_a_row = wakes ? in_a_row + 1 : 0;
    return wakes;
}

/* Of those that programs handle and then carry on. */
static bool admits_a_signal(const sigset_t *mask) {
    static const int usual[] = {SIGALRM, SIGCHLD, SIGHUP, SIGPROF, SIGUSR1, SIGUSR2, SIGWINCH};
    sigset_t own;
    if (!mask && PP_REAL(pthread_sigmask)(SIG_BLOCK, NULL, &own) != 0)
        return false;
    for (size_t index = 0; index < sizeof usual / sizeof *usual; index++)
        if (!sigismember(mask ? mask : &own, usual[index]))
            return true;
    return false;
}

bool pp_interruption_strikes(const char *call, const sigset_t *mask) {
    if (!admits_a_signal(mask) || !pp_interruption_wakes(call))
        return false;
    errno = EINTR;
    return true;
}

bool pp_span_is_ahead(const struct timespec *span) {
    return !span ||
           (pp_time_is_valid(span) && span->tv_sec >= 0 && (span->tv_sec || span->tv_nsec));
}

bool pp_deadline_is_ahead(clockid_t clock, const struct timespec *deadline) {
    if (!deadline)
        return true;
    struct timespec now;
    if (*pp_controlled && pp_time_covers(clock))
        now = pp_time_shown(clock);
    else if (pp_kernel_call(SYS_clock_gettime, clock, &now) != 0)
        return false;
    return pp_time_is_valid(deadline) &&
           (deadline->tv_sec != now.tv_sec ? deadline->tv_sec > now.tv_sec
                                           : deadline->tv_nsec > now.tv_nsec);
}

bool pp_descriptor_would_block(int descriptor, short events) {
    struct pollfd watched = {.fd = descriptor, .events = events};
    return descriptor >= 0 && pp_kernel_call(SYS_ppoll, &watched, 1, &(struct timespec){0}) == 0;
}
