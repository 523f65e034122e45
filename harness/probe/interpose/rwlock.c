/* Read-write locks and spinlocks. They stay real, and the table of holds says when they are free.
 */
#include "probe/heap.h"
#include "probe/interpose/real.h"
#include "probe/scheduler/held_locks.h"
#include "probe/scheduler/turn.h"
#include "probe/scheduler/virtual_time.h"

#include <errno.h>

static bool is_unheld(const pp_thread *waiter) {
    return !pp_holds_next(waiter->step.object, NULL);
}

/* The writer's own second call fails, rather than blocks. */
static bool may_write(const pp_thread *waiter) {
    const pp_hold *hold = pp_holds_next(waiter->step.object, NULL);
    return !hold || (hold->mode == PP_HOLD_EXCLUSIVE && hold->thread == waiter);
}

static bool has_waiting_writer(const void *lock) {
    for (uint32_t index = 0; index < pp_the_run.live_count; index++) {
        const pp_thread *thread = pp_the_run.live[index];
        if (thread->waiting && thread->wait.ready == may_write && thread->step.object == lock)
            return true;
    }
    return false;
}

static bool may_read(const pp_thread *waiter) {
    const pthread_rwlock_t *lock = waiter->step.object;
    const pp_hold *hold = pp_holds_next(lock, NULL);
    if (!hold || hold->mode == PP_HOLD_EXCLUSIVE)
        return may_write(waiter);
    return lock->__data.__flags != PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP ||
           !has_waiting_writer(lock);
}

static int finish_taking(pp_thread *self, pp_hold_mode mode, int error) {
    if (self && !error)
        pp_holds_add(self, mode);
    if (self)
        pp_turn_leave(self);
    return error;
}

static int lock_really(pthread_rwlock_t *lock, bool writes, clockid_t clock,
                       const struct timespec *deadline) {
    if (deadline)
        return writes ? PP_REAL(pthread_rwlock_clockwrlock)(lock, clock, deadline)
                      : PP_REAL(pthread_rwlock_clockrdlock)(lock, clock, deadline);
    return writes ? PP_REAL(pthread_rwlock_wrlock)(lock) : PP_REAL(pthread_rwlock_rdlock)(lock);
}

static int lock_until(pthread_rwlock_t *lock, bool writes, clockid_t clock,
                      const struct timespec *deadline, uintptr_t caller) {
    pp_thread *self = pp_time_is_valid(deadline) ? pp_turn_enter() : NULL;
    if (!self)
        return lock_really(lock, writes, clock, deadline);
    bool available = pp_turn_wait(
        self,
        (pp_step){PP_STEP_CALL, writes ? "locks to write" : "locks to read", lock, caller, true},
        (pp_wait){writes ? "a read-write lock, to write" : "a read-write lock, to read",
                  writes ? may_write : may_read, .deadline = pp_time_at(clock, deadline)});
    pp_heap_check_access(lock, true);
    return finish_taking(self, writes ? PP_HOLD_EXCLUSIVE : PP_HOLD_SHARED,
                         available ? lock_really(lock, writes, clock, NULL) : ETIMEDOUT);
}

/* Returns as pp_turn_enter does. */
static pp_thread *begin(const volatile void *lock, const char *what, uintptr_t caller) {
    pp_thread *self = pp_turn_enter();
    if (self) {
        pp_turn_step(self, (pp_step){PP_STEP_CALL, what, (const void *)lock, caller, true});
        pp_heap_check_access((const void *)lock, true);
    }
    return self;
}

static int finish_releasing(pp_thread *self, int error) {
    if (self) {
        pp_holds_remove(self, self->step.object);
        pp_turn_step_after(self, PP_STEP_CALL, "goes on from unlocking");
        pp_turn_leave(self);
    }
    return error;
}

#define LOCKING_CALLS(name, writes)                                                                \
    PP_INTERPOSER int pthread_rwlock_##name(pthread_rwlock_t *lock) {                              \
        return lock_until(lock, writes, CLOCK_REALTIME, NULL, PP_CALLER);                          \
    }                                                                                              \
    PP_INTERPOSER int pthread_rwlock_timed##name(pthread_rwlock_t *lock,                           \
                                                 const struct timespec *deadline) {                \
        return lock_until(lock, writes, CLOCK_REALTIME, deadline, PP_CALLER);                      \
    }                                                                                              \
    PP_INTERPOSER int pthread_rwlock_clock##name(pthread_rwlock_t *lock, clockid_t clock,          \
                                                 const struct timespec *deadline) {                \
        return lock_until(lock, writes, clock, deadline, PP_CALLER);                               \
    }                                                                                              \
    PP_INTERPOSER int pthread_rwlock_try##name(pthread_rwlock_t *lock) {                           \
        pp_thread *self = begin(lock, "tries a read-write lock", PP_CALLER);                       \
        return finish_taking(self, (writes) ? PP_HOLD_EXCLUSIVE : PP_HOLD_SHARED,                  \
                             PP_REAL(pthread_rwlock_try##name)(lock));                             \
    }

LOCKING_CALLS(rdlock, false)
LOCKING_CALLS(wrlock, true)

PP_INTERPOSER int pthread_rwlock_unlock(pthread_rwlock_t *lock) {
    pp_thread *self = begin(lock, "unlocks a read-write lock", PP_CALLER);
    return finish_releasing(self, PP_REAL(pthread_rwlock_unlock)(lock));
}

PP_INTERPOSER int pthread_spin_lock(pthread_spinlock_t *lock) {
    pp_thread *self = pp_turn_enter();
    if (self) {
        pp_turn_wait(
            self, (pp_step){PP_STEP_CALL, "locks a spinlock", (const void *)lock, PP_CALLER, true},
            (pp_wait){"a spinlock", is_unheld, .deadline = PP_NEVER});
        pp_heap_check_access((const void *)lock, true);
    }
    return finish_taking(self, PP_HOLD_EXCLUSIVE, PP_REAL(pthread_spin_lock)(lock));
}

PP_INTERPOSER int pthread_spin_trylock(pthread_spinlock_t *lock) {
    pp_thread *self = begin(lock, "tries a spinlock", PP_CALLER);
    return finish_taking(self, PP_HOLD_EXCLUSIVE, PP_REAL(pthread_spin_trylock)(lock));
}

PP_INTERPOSER int pthread_spin_unlock(pthread_spinlock_t *lock) {
    pp_thread *self = begin(lock, "unlocks a spinlock", PP_CALLER);
    return finish_releasing(self, PP_REAL(pthread_spin_unlock)(lock));
}
