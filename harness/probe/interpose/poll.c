/* Waits for descriptors, with a timeout. The wait itself is real, and the thread keeps its turn in
 * it, so it would run out on threads that were only kept from running. They therefore go first, in
 * virtual time, until a descriptor is ready or they can do no more. */
#undef _FORTIFY_SOURCE
#include "probe/interpose/interruption.h"
#include "probe/interpose/real.h"
#include "probe/kernel.h"
#include "probe/scheduler/turn.h"
#include "probe/scheduler/virtual_time.h"

#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/select.h>

#define FIRST_NAP (PP_MILLISECOND / 10)

static const struct timespec no_wait;

typedef struct timed_wait {
    uint64_t deadline, nap;
    uintptr_t caller;
    struct timespec timeout; /* for the next real call */
    bool over;               /* that call is the last */
} timed_wait;

static bool is_timed(const struct timespec *timeout) {
    return *pp_controlled && timeout && timeout->tv_sec >= 0 && pp_time_is_valid(timeout) &&
           (timeout->tv_sec || timeout->tv_nsec) && pp_time_after(timeout) != PP_NEVER;
}

static timed_wait begin(const struct timespec *timeout, uintptr_t caller) {
    return (timed_wait){pp_time_after(timeout), FIRST_NAP, caller, no_wait, false};
}

static bool others_are_ready(const pp_thread *self) {
    for (uint32_t index = 0; index < pp_the_run.live_count; index++)
        if (pp_the_run.live[index] != self && pp_thread_is_ready(pp_the_run.live[index]))
            return true;
    return false;
}

/* Takes the result of a real call, and returns whether to make another. */
static bool goes_on(timed_wait *wait, int found) {
    if (found)
        return false;
    pp_thread *self = pp_turn_enter();
    uint64_t now = MIN(pp_the_run.now, wait->deadline);
    bool again = !wait->over;
    uint64_t until = !self                    ? PP_NEVER
                     : others_are_ready(self) ? MIN(now + wait->nap, wait->deadline)
                                              : pp_time_next_deadline();
    if (again && now < wait->deadline && until <= wait->deadline) {
        pp_turn_sleep(self, until, wait->caller);
        wait->nap = MIN(2 * wait->nap, PP_SECOND);
    } else if (again) {
        wait->timeout = pp_kernel_timespec(wait->deadline - now);
        wait->over = true;
    } else if (self && until >= wait->deadline) {
        pp_the_run.now = MAX(pp_the_run.now, wait->deadline);
    }
    if (self)
        pp_turn_leave(self);
    return again;
}

static struct timespec from_milliseconds(int timeout) {
    return pp_kernel_timespec((uint64_t)MAX(timeout, 0) * PP_MILLISECOND);
}

static int wait_for_any(struct pollfd *watched, nfds_t count, const struct timespec *timeout,
                        const sigset_t *mask, uintptr_t caller) {
    timed_wait wait = begin(timeout, caller);
    int found;
    do
        found = PP_ORIGINAL(ppoll)(watched, count, &wait.timeout, mask);
    while (goes_on(&wait, found));
    return found;
}

static bool poll_is_interrupted(struct pollfd *watched, nfds_t count,
                                const struct timespec *timeout, const sigset_t *mask) {
    return pp_interruption_looms() && pp_span_is_ahead(timeout) &&
           pp_kernel_call(SYS_ppoll, watched, count, &(struct timespec){0}) == 0 &&
           pp_interruption_strikes("poll", mask);
}

PP_INTERPOSER int ppoll(struct pollfd *watched, nfds_t count, const struct timespec *timeout,
                        const sigset_t *mask) {
    if (poll_is_interrupted(watched, count, timeout, mask))
        return -1;
    return is_timed(timeout) ? wait_for_any(watched, count, timeout, mask, PP_CALLER)
                             : PP_ORIGINAL(ppoll)(watched, count, timeout, mask);
}

PP_INTERPOSER int poll(struct pollfd *watched, nfds_t count, int milliseconds) {
    struct timespec timeout = from_milliseconds(milliseconds);
    if (poll_is_interrupted(watched, count, milliseconds < 0 ? NULL : &timeout, NULL))
        return -1;
    return is_timed(&timeout) ? wait_for_any(watched, count, &timeout, NULL, PP_CALLER)
                              : PP_ORIGINAL(poll)(watched, count, milliseconds);
}

/* Each call overwrites the sets, so each is given them anew. */
static int wait_for_sets(int count, fd_set *sets[3], const struct timespec *timeout,
                         const sigset_t *mask, uintptr_t caller) {
    fd_set asked[3];
    size_t size = (size_t)howmany(count, NFDBITS) * sizeof(fd_mask);
    for (int index = 0; index < 3; index++)
        if (sets[index])
            memcpy(&asked[index], sets[index], size);
    timed_wait wait = begin(timeout, caller);
    int found;
    do {
        for (int index = 0; index < 3; index++)
            if (sets[index])
                memcpy(sets[index], &asked[index], size);
        found = PP_ORIGINAL(pselect)(count, sets[0], sets[1], sets[2], &wait.timeout, mask);
    } while (goes_on(&wait, found));
    return found;
}

/* An interrupted call leaves the sets as they were, so this looks with copies. */
static bool select_is_interrupted(int count, fd_set *sets[3], const struct timespec *timeout,
                                  const sigset_t *mask) {
    if (!pp_interruption_looms() || !pp_span_is_ahead(timeout) || count < 0 || count > FD_SETSIZE)
        return false;
    fd_set copies[3] = {0};
    for (int index = 0; index < 3; index++)
        if (sets[index])
            memcpy(&copies[index], sets[index], (size_t)howmany(count, NFDBITS) * sizeof(fd_mask));
    return pp_kernel_call(SYS_pselect6, count, &copies[0], &copies[1], &copies[2],
                          &(struct timespec){0}) == 0 &&
           pp_interruption_strikes("select", mask);
}

PP_INTERPOSER int pselect(int count, fd_set *reads, fd_set *writes, fd_set *errors,
                          const struct timespec *timeout, const sigset_t *mask) {
    if (select_is_interrupted(count, (fd_set *[]){reads, writes, errors}, timeout, mask))
        return -1;
    if (!is_timed(timeout) || count < 0 || count > FD_SETSIZE)
        return PP_ORIGINAL(pselect)(count, reads, writes, errors, timeout, mask);
    return wait_for_sets(count, (fd_set *[]){reads, writes, errors}, timeout, mask, PP_CALLER);
}

PP_INTERPOSER int select(int count, fd_set *reads, fd_set *writes, fd_set *errors,
                         struct timeval *limit) {
    struct timespec timeout = no_wait;
    if (limit)
        TIMEVAL_TO_TIMESPEC(limit, &timeout);
    if (select_is_interrupted(count, (fd_set *[]){reads, writes, errors}, limit ? &timeout : NULL,
                              NULL))
        return -1;
    if (!limit || !is_timed(&timeout) || count < 0 || count > FD_SETSIZE)
        return PP_ORIGINAL(select)(count, reads, writes, errors, limit);
    uint64_t deadline = pp_time_after(&timeout);
    int found =
        wait_for_sets(count, (fd_set *[]){reads, writes, errors}, &timeout, NULL, PP_CALLER);
    timeout = pp_kernel_timespec(found ? deadline - MIN(deadline, pp_the_run.now) : 0);
    TIMESPEC_TO_TIMEVAL(limit, &timeout);
    return found;
}

static int wait_for_events(int set, struct epoll_event *events, int most, int milliseconds,
                           const sigset_t *mask, uintptr_t caller) {
    if (pp_interruption_looms() && milliseconds != 0 && most > 0 &&
        pp_descriptor_would_block(set, POLLIN) && pp_interruption_strikes("epoll_wait", mask))
        return -1;
    struct timespec timeout = from_milliseconds(milliseconds);
    if (!is_timed(&timeout))
        return PP_ORIGINAL(epoll_pwait)(set, events, most, milliseconds, mask);
    timed_wait wait = begin(&timeout, caller);
    int found;
    do {
        long left = wait.timeout.tv_sec * 1000 + howmany(wait.timeout.tv_nsec, 1000000);
        found = PP_ORIGINAL(epoll_pwait)(set, events, most, (int)left, mask);
    } while (goes_on(&wait, found));
    return found;
}

PP_INTERPOSER int epoll_pwait(int set, struct epoll_event *events, int most, int milliseconds,
                              const sigset_t *mask) {
    return wait_for_events(set, events, most, milliseconds, mask, PP_CALLER);
}

PP_INTERPOSER int epoll_wait(int set, struct epoll_event *events, int most, int milliseconds) {
    return wait_for_events(set, events, most, milliseconds, NULL, PP_CALLER);
}

/* What poll becomes under _FORTIFY_SOURCE, where the array's size is known and its count is not. */
int __poll_chk(struct pollfd *watched, nfds_t count, int milliseconds, size_t size);

PP_INTERPOSER int __poll_chk(struct pollfd *watched, nfds_t count, int milliseconds, size_t size) {
    if (size / sizeof *watched < count)
        return PP_ORIGINAL(__poll_chk)(watched, count, milliseconds, size);
    return poll(watched, count, milliseconds);
}
