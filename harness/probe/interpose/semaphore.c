/* Semaphores, which stay real, and barriers, whose waiters are in the scheduler's queues. */
#include "probe/heap.h"
#include "probe/interpose/interruption.h"
#include "probe/interpose/real.h"
#include "probe/memory/order.h"
#include "probe/scheduler/turn.h"
#include "probe/scheduler/virtual_time.h"
#include "probe/scheduler/wait_queue.h"

#include <errno.h>

static bool has_units(sem_t *semaphore) {
    int value = 0;
    PP_REAL(sem_getvalue)(semaphore, &value);
    return value != 0;
}

static bool is_posted(const pp_thread *waiter) {
    return has_units((sem_t *)waiter->step.object);
}

static int wait_until(sem_t *semaphore, clockid_t clock, const struct timespec *deadline,
                      uintptr_t caller) {
    if (pp_interruption_looms() && !has_units(semaphore) && pp_deadline_is_ahead(clock, deadline) &&
        pp_interruption_strikes("a wait on a semaphore", NULL))
        return -1;
    for (pp_thread *self; pp_time_is_valid(deadline) && (self = pp_turn_enter());) {
        uint64_t limit = pp_time_at(clock, deadline);
        pp_turn_wait(
            self, (pp_step){PP_STEP_CALL, "takes a semaphore", semaphore, caller, true},
            (pp_wait){"a semaphore", is_posted, limit, .cancellable = true, .posted = true});
        pp_heap_check_access(semaphore, true);
        bool taken = !self->cancelled && PP_REAL(sem_trywait)(semaphore) == 0;
        if (taken)
            pp_order_acquire(self, semaphore);
        bool expired = !self->cancelled && limit <= pp_the_run.now;
        pp_turn_leave(self);
        if (taken)
            return 0;
        pp_turn_test_cancel(self);
        if (expired) {
            errno = ETIMEDOUT;
            return -1;
        }
    }
    return deadline ? PP_REAL(sem_clockwait)(semaphore, clock, deadline)
                    : PP_REAL(sem_wait)(semaphore);
}

PP_INTERPOSER int sem_wait(sem_t *semaphore) {
    return wait_until(semaphore, CLOCK_REALTIME, NULL, PP_CALLER);
}

PP_INTERPOSER int sem_timedwait(sem_t *semaphore, const struct timespec *deadline) {
    return wait_until(semaphore, CLOCK_REALTIME, deadline, PP_CALLER);
}

PP_INTERPOSER int sem_clockwait(sem_t *semaphore, clockid_t clock,
                                const struct timespec *deadline) {
    return wait_until(semaphore, clock, deadline, PP_CALLER);
}

PP_INTERPOSER int sem_trywait(sem_t *semaphore) {
    pp_turn_call((pp_step){PP_STEP_CALL, "tries a semaphore", semaphore, PP_CALLER, true});
    int result = PP_REAL(sem_trywait)(semaphore);
    if (result == 0)
        pp_schedule_acquire(semaphore);
    return result;
}

PP_INTERPOSER int sem_getvalue(sem_t *semaphore, int *value) {
    pp_turn_call((pp_step){PP_STEP_CALL, "reads a semaphore", semaphore, PP_CALLER, false});
    pp_schedule_acquire(semaphore);
    return PP_REAL(sem_getvalue)(semaphore, value);
}

PP_INTERPOSER int sem_post(sem_t *semaphore) {
    pp_thread *self = pp_turn_enter();
    if (!self)
        return PP_REAL(sem_post)(semaphore);
    pp_turn_step(self, (pp_step){PP_STEP_CALL, "posts a semaphore", semaphore, PP_CALLER, true});
    pp_heap_check_access(semaphore, true);
    pp_order_release(self, semaphore);
    int result = PP_REAL(sem_post)(semaphore);
    pp_turn_step_after(self, PP_STEP_CALL, "goes on from posting a semaphore");
    pp_turn_leave(self);
    return result;
}

PP_INTERPOSER int pthread_barrier_wait(pthread_barrier_t *barrier) {
    enum {
        COUNT_WORD = 2 /* where glibc keeps the number of threads */
    };
    pp_thread *self = pp_turn_enter();
    if (!self)
        return PP_REAL(pthread_barrier_wait)(barrier);
    pp_turn_step(self, (pp_step){PP_STEP_CALL, "arrives at a barrier", barrier, PP_CALLER, true});
    pp_heap_check_access(barrier, true);
    pp_order_release(self, barrier);
    bool last =
        pp_queue_length(PP_QUEUE_BARRIER, barrier) + 1 >= ((const unsigned *)barrier)[COUNT_WORD];
    if (last) {
        pp_order_acquire(self, barrier);
        pp_queue_wake(self, PP_QUEUE_BARRIER, barrier, PP_QUEUE_ALL, PP_QUEUE_ALL);
        pp_turn_step_after(self, PP_STEP_CALL, "leaves a barrier");
    } else {
        pp_turn_wait(self,
                     (pp_step){PP_STEP_CALL, "leaves a barrier", barrier, PP_CALLER - 1, true},
                     (pp_wait){"a barrier", .deadline = PP_NEVER, .queue = PP_QUEUE_BARRIER});
    }
    pp_turn_leave(self);
    return last ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}
