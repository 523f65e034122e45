/* Condition variables. Under the scheduler their waiters are in its queues, not the C library's. */
#include "probe/heap.h"
#include "probe/interpose/c11.h"
#include "probe/interpose/interruption.h"
#include "probe/interpose/mutex.h"
#include "probe/interpose/real.h"
#include "probe/scheduler/turn.h"
#include "probe/scheduler/virtual_time.h"
#include "probe/scheduler/wait_queue.h"

#include <errno.h>
#include <threads.h>

static clockid_t clock_of(const pthread_cond_t *condition) {
    enum {
        MONOTONIC_BIT = 2 /* where glibc keeps the attribute */
    };
    unsigned flags = __atomic_load_n(&condition->__data.__wrefs, __ATOMIC_RELAXED);
    return flags & MONOTONIC_BIT ? CLOCK_MONOTONIC : CLOCK_REALTIME;
}

static int wait_scheduled(pp_thread *self, pthread_cond_t *condition, pthread_mutex_t *mutex,
                          uint64_t deadline, uintptr_t caller) {
    pp_turn_step(
        self, (pp_step){PP_STEP_SLEEP, "waits on a condition variable", condition, caller, true});
    pp_heap_check_access(condition, true);
    int error = pp_mutex_release(self, mutex);
    if (error)
        return error;
    bool woken = pp_turn_wait(self, (pp_step){PP_STEP_MINOR, "wakes", condition, caller - 1, true},
                              (pp_wait){"a condition variable", .deadline = deadline,
                                        .queue = PP_QUEUE_CONDITION, .cancellable = true});
    /* A thread that is about to be cancelled must not use up a signal. */
    if (woken && self->cancelled)
        pp_queue_wake(self, PP_QUEUE_CONDITION, condition, 1, PP_QUEUE_ALL);
    bool expired = !woken && deadline <= pp_the_run.now;
    error = pp_mutex_acquire(self, mutex, PP_NEVER, caller - 2);
    return error ? error : expired ? ETIMEDOUT : 0;
}

static int wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                      const struct timespec *deadline, uintptr_t caller) {
    /* It never gives EINTR, but may return after a handler as if it had been woken. */
    if (pp_interruption_looms() && pp_deadline_is_ahead(clock, deadline) &&
        pp_interruption_wakes("a wait on a condition variable")) {
        int error = pthread_mutex_unlock(mutex);
        return error ? error : pthread_mutex_lock(mutex);
    }
    pp_thread *self = pp_time_is_valid(deadline) ? pp_turn_enter() : NULL;
    if (!self)
        return deadline ? PP_REAL(pthread_cond_clockwait)(condition, mutex, clock, deadline)
                        : PP_REAL(pthread_cond_wait)(condition, mutex);
    int error = wait_scheduled(self, condition, mutex, pp_time_at(clock, deadline), caller);
    pp_turn_leave(self);
    pp_turn_test_cancel(self);
    return error;
}

static int wake(pthread_cond_t *condition, bool all, uintptr_t caller) {
    pp_thread *self = pp_turn_enter();
    if (self) {
        pp_turn_step(
            self, (pp_step){PP_STEP_CALL, all ? "broadcasts" : "signals", condition, caller, true});
        pp_heap_check_access(condition, true);
        pp_queue_wake(self, PP_QUEUE_CONDITION, condition, all ? PP_QUEUE_ALL : 1, PP_QUEUE_ALL);
    }
    /* Under the scheduler too, for any waiter that it does not control. */
    int error =
        all ? PP_REAL(pthread_cond_broadcast)(condition) : PP_REAL(pthread_cond_signal)(condition);
    if (self) {
        pp_turn_step_after(self, PP_STEP_MINOR, "goes on from waking a waiter");
        pp_turn_leave(self);
    }
    return error;
}

static bool has_no_waiters(const pp_thread *destroyer) {
    return !pp_queue_length(PP_QUEUE_CONDITION, destroyer->step.object);
}

/* The C library's blocks while there are waiters, and so does this. */
PP_INTERPOSER int pthread_cond_destroy(pthread_cond_t *condition) {
    pp_thread *self = pp_turn_enter();
    if (self) {
        pp_turn_wait(
            self,
            (pp_step){PP_STEP_CALL, "destroys a condition variable", condition, PP_CALLER, true},
            (pp_wait){"the waiters of a condition variable that it is destroying", has_no_waiters,
                      .deadline = PP_NEVER});
        pp_heap_check_access(condition, true);
        pp_turn_leave(self);
    }
    return PP_REAL(pthread_cond_destroy)(condition);
}

PP_INTERPOSER int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    return wait_until(condition, mutex, CLOCK_REALTIME, NULL, PP_CALLER);
}

PP_INTERPOSER int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                         const struct timespec *deadline) {
    return wait_until(condition, mutex, clock_of(condition), deadline, PP_CALLER);
}

PP_INTERPOSER int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                         clockid_t clock, const struct timespec *deadline) {
    return wait_until(condition, mutex, clock, deadline, PP_CALLER);
}

PP_INTERPOSER int pthread_cond_signal(pthread_cond_t *condition) {
    return wake(condition, false, PP_CALLER);
}

PP_INTERPOSER int pthread_cond_broadcast(pthread_cond_t *condition) {
    return wake(condition, true, PP_CALLER);
}

PP_INTERPOSER int cnd_wait(cnd_t *condition, mtx_t *mutex) {
    return pp_c11_status(wait_until((pthread_cond_t *)condition, (pthread_mutex_t *)mutex,
                                    CLOCK_REALTIME, NULL, PP_CALLER));
}

PP_INTERPOSER int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *deadline) {
    return pp_c11_status(wait_until((pthread_cond_t *)condition, (pthread_mutex_t *)mutex,
                                    CLOCK_REALTIME, deadline, PP_CALLER));
}

PP_INTERPOSER int cnd_signal(cnd_t *condition) {
    return pp_c11_status(wake((pthread_cond_t *)condition, false, PP_CALLER));
}

PP_INTERPOSER int cnd_broadcast(cnd_t *condition) {
    return pp_c11_status(wake((pthread_cond_t *)condition, true, PP_CALLER));
}

PP_INTERPOSER void cnd_destroy(cnd_t *condition) {
    pthread_cond_destroy((pthread_cond_t *)condition);
}
