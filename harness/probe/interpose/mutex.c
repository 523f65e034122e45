/* Mutexes stay real, so each type behaves as it does in the C library. The scheduler only keeps a
 * thread from making the call until it would not block. */
#include "probe/interpose/mutex.h"

#include "probe/finding.h"
#include "probe/heap.h"
#include "probe/interpose/c11.h"
#include "probe/interpose/real.h"
#include "probe/scheduler/held_locks.h"
#include "probe/scheduler/virtual_time.h"

#include <errno.h>
#include <linux/futex.h>
#include <threads.h>

enum {
    TYPE_BITS = 3, /* of glibc's `__kind` */
    ROBUST_BIT = 16,
    DESTROYED = -1,
};

/* The kernel marks it only when its owner is really gone, after the next thread is chosen. */
static bool is_inherited(const pthread_mutex_t *mutex) {
    const pp_hold *hold = mutex->__data.__kind & ROBUST_BIT ? pp_holds_next(mutex, NULL) : NULL;
    return hold && hold->thread->ended;
}

/* Freed memory looks like a dead owner's mutex, so its waiter runs, and is reported. */
static bool would_not_block(const pp_thread *waiter) {
    const pthread_mutex_t *mutex = waiter->step.object;
    int type = mutex->__data.__kind & TYPE_BITS;
    return !mutex->__data.__lock || mutex->__data.__lock & FUTEX_OWNER_DIED ||
           is_inherited(mutex) ||
           (mutex->__data.__owner == waiter->id &&
            (type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK));
}

static void check_alive(const pthread_mutex_t *mutex) {
    pp_heap_check_access(mutex, true);
    if (mutex->__data.__kind != DESTROYED)
        return;
    pp_finding_begin(PP_FINDING_VIOLATION, NULL, NULL, "a mutex was used after it was destroyed");
    pp_finding_note(pp_stack_here(), "used at");
    pp_finding_end();
}

static int note_taken(pp_thread *self, int error) {
    if (error == EOWNERDEAD)
        pp_holds_remove(self, self->step.object);
    if (error == 0 || error == EOWNERDEAD)
        pp_holds_add(self, PP_HOLD_EXCLUSIVE);
    return error;
}

int pp_mutex_acquire(pp_thread *self, pthread_mutex_t *mutex, uint64_t deadline, uintptr_t caller) {
    check_alive(mutex);
    if (!pp_turn_wait(self, (pp_step){PP_STEP_CALL, "locks a mutex", mutex, caller, true},
                      (pp_wait){"a mutex", would_not_block, .deadline = deadline}))
        return ETIMEDOUT;
    check_alive(mutex);
    return note_taken(self, PP_REAL(pthread_mutex_lock)(mutex));
}

int pp_mutex_release(pp_thread *self, pthread_mutex_t *mutex) {
    check_alive(mutex);
    int error = PP_REAL(pthread_mutex_unlock)(mutex);
    if (!error)
        pp_holds_remove(self, mutex);
    return error;
}

static int lock(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *deadline,
                uintptr_t caller) {
    pp_thread *self = pp_time_is_valid(deadline) ? pp_turn_enter() : NULL;
    if (!self)
        return deadline ? PP_REAL(pthread_mutex_clocklock)(mutex, clock, deadline)
                        : PP_REAL(pthread_mutex_lock)(mutex);
    int error = pp_mutex_acquire(self, mutex, pp_time_at(clock, deadline), caller);
    pp_turn_leave(self);
    return error;
}

/* Until some thread tries a lock, none can tell just when another lets go of one. */
static bool any_tried;

static int try_lock(pthread_mutex_t *mutex, uintptr_t caller) {
    pp_thread *self = pp_turn_enter();
    if (!self)
        return PP_REAL(pthread_mutex_trylock)(mutex);
    any_tried = true;
    pp_turn_step(self,
                 (pp_step){PP_STEP_CALL, "tries a mutex", mutex, caller, !mutex->__data.__lock});
    check_alive(mutex);
    int error = note_taken(self, PP_REAL(pthread_mutex_trylock)(mutex));
    pp_turn_leave(self);
    return error;
}

/* The step after is the one that counts: code that is not instrumented has no other between the
 * critical section and whatever it does next with what it found there. */
static int unlock(pthread_mutex_t *mutex, uintptr_t caller) {
    pp_thread *self = pp_turn_enter();
    if (!self)
        return PP_REAL(pthread_mutex_unlock)(mutex);
    pp_turn_step(self, (pp_step){any_tried ? PP_STEP_CALL : PP_STEP_MINOR, "unlocks a mutex", mutex,
                                 caller, true});
    int error = pp_mutex_release(self, mutex);
    pp_turn_step_after(self, PP_STEP_CALL, "goes on from unlocking a mutex");
    pp_turn_leave(self);
    return error;
}

PP_INTERPOSER int pthread_mutex_lock(pthread_mutex_t *mutex) {
    return lock(mutex, CLOCK_REALTIME, NULL, PP_CALLER);
}

PP_INTERPOSER int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline) {
    return lock(mutex, CLOCK_REALTIME, deadline, PP_CALLER);
}

PP_INTERPOSER int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                          const struct timespec *deadline) {
    return lock(mutex, clock, deadline, PP_CALLER);
}

PP_INTERPOSER int pthread_mutex_trylock(pthread_mutex_t *mutex) {
    return try_lock(mutex, PP_CALLER);
}

PP_INTERPOSER int pthread_mutex_unlock(pthread_mutex_t *mutex) {
    return unlock(mutex, PP_CALLER);
}

PP_INTERPOSER int pthread_mutex_destroy(pthread_mutex_t *mutex) {
    pp_turn_call((pp_step){PP_STEP_CALL, "destroys a mutex", mutex, PP_CALLER, true});
    return PP_REAL(pthread_mutex_destroy)(mutex);
}

PP_INTERPOSER int mtx_lock(mtx_t *mutex) {
    return pp_c11_status(lock((pthread_mutex_t *)mutex, CLOCK_REALTIME, NULL, PP_CALLER));
}

PP_INTERPOSER int mtx_timedlock(mtx_t *mutex, const struct timespec *deadline) {
    return pp_c11_status(lock((pthread_mutex_t *)mutex, CLOCK_REALTIME, deadline, PP_CALLER));
}

PP_INTERPOSER int mtx_trylock(mtx_t *mutex) {
    return pp_c11_status(try_lock((pthread_mutex_t *)mutex, PP_CALLER));
}

PP_INTERPOSER int mtx_unlock(mtx_t *mutex) {
    return pp_c11_status(unlock((pthread_mutex_t *)mutex, PP_CALLER));
}

PP_INTERPOSER void mtx_destroy(mtx_t *mutex) {
    pthread_mutex_destroy((pthread_mutex_t *)mutex);
}
