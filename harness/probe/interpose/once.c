/* One-time initialisation: pthread_once, and the guards of C++'s function-local statics. */
#include "probe/interpose/real.h"
#include "probe/kernel.h"
#include "probe/memory/atomics.h"
#include "probe/memory/order.h"
#include "probe/scheduler/held_locks.h"
#include "probe/scheduler/turn.h"

#include <limits.h>
#include <linux/futex.h>
#include <threads.h>

enum {
    ONCE_RUNNING = 1, /* glibc's */
    ONCE_DONE = 2,
    GUARD_DONE = 1,         /* the ABI's */
    GUARD_RUNNING = 1 << 8, /* libstdc++'s, in case a copy linked elsewhere shares a guard */
    GUARD_AWAITED = 1 << 16,
};

static bool once_is_idle(const pp_thread *waiter) {
    return !(*(const pthread_once_t *)waiter->step.object & ONCE_RUNNING);
}

static bool guard_is_idle(const pp_thread *waiter) {
    return !(*(const _Atomic uint32_t *)waiter->step.object & GUARD_RUNNING);
}

static void await_idle(const void *state, bool (*is_idle)(const pp_thread *), const char *what,
                       uintptr_t caller) {
    pp_thread *self = pp_turn_enter();
    if (!self)
        return;
    pp_turn_wait(self, (pp_step){PP_STEP_CALL, "initialises something once", state, caller, true},
                 (pp_wait){what, is_idle, .deadline = PP_NEVER});
    pp_holds_remove(self, state);
    pp_holds_add(self, PP_HOLD_INITIALISING);
    pp_turn_leave(self);
}

static void forget_hold(const void *state) {
    pp_thread *self = pp_turn_enter();
    if (self) {
        pp_holds_remove(self, state);
        pp_turn_leave(self);
    }
}

/* The routine runs outside the scheduler, and may throw. The real call then resets the state. */
static int run_once(pthread_once_t *state, void (*routine)(void), uintptr_t caller) {
    if (__atomic_load_n(state, __ATOMIC_ACQUIRE) & ONCE_DONE) {
        pp_schedule_acquire(state);
        return 0;
    }
    await_idle(state, once_is_idle, "a once routine", caller);
    int error = PP_REAL(pthread_once)(state, routine);
    forget_hold(state);
    return error;
}

PP_INTERPOSER int pthread_once(pthread_once_t *state, void (*routine)(void)) {
    return run_once(state, routine, PP_CALLER);
}

PP_INTERPOSER void call_once(once_flag *state, void (*routine)(void)) {
    run_once(&state->__data, routine, PP_CALLER);
}

/* These are whole, rather than passed on, because the C++ run-time may have been loaded privately,
 * where RTLD_NEXT cannot find it. */
int __cxa_guard_acquire(_Atomic uint32_t *guard);
void __cxa_guard_release(_Atomic uint32_t *guard);
void __cxa_guard_abort(_Atomic uint32_t *guard);

PP_INTERPOSER int __cxa_guard_acquire(_Atomic uint32_t *guard) {
    for (;;) {
        await_idle(guard, guard_is_idle, "the initialiser of a static", PP_CALLER);
        uint32_t state = 0;
        if (atomic_compare_exchange_strong(guard, &state, GUARD_RUNNING))
            return 1;
        if (state & GUARD_DONE) {
            forget_hold(guard);
            return 0;
        }
        if (atomic_compare_exchange_strong(guard, &state, state | GUARD_AWAITED))
            pp_kernel_call(SYS_futex, guard, FUTEX_WAIT, state | GUARD_AWAITED);
    }
}

/* The compiler's own code looks at the first byte, with an acquire load. */
static void note_done(const void *guard, uintptr_t caller) {
    pp_thread *self = pp_order_matters ? pp_turn_enter() : NULL;
    if (!self)
        return;
    pp_access access = {(uintptr_t)guard, (uintptr_t)guard + 1, caller, true, .atomic = true};
    pp_atomic_store(self, &access, memory_order_release, 0, GUARD_DONE);
    pp_turn_leave(self);
}

static void end_guard(_Atomic uint32_t *guard, uint32_t state) {
    forget_hold(guard);
    if (atomic_exchange(guard, state) & GUARD_AWAITED)
        syscall(SYS_futex, guard, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

PP_INTERPOSER void __cxa_guard_release(_Atomic uint32_t *guard) {
    note_done(guard, PP_CALLER);
    end_guard(guard, GUARD_DONE);
}

PP_INTERPOSER void __cxa_guard_abort(_Atomic uint32_t *guard) {
    end_guard(guard, 0);
}
