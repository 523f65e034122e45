#include "probe/lock.h"

#include "probe/kernel.h"

#include <linux/futex.h>

enum {
    FREE,
    HELD,
    AWAITED
};

void pp_lock_acquire(pp_lock *lock) {
    uint32_t expected = FREE;
    if (atomic_compare_exchange_strong_explicit(&lock->state, &expected, HELD, memory_order_acquire,
                                                memory_order_relaxed))
        return;
    while (atomic_exchange_explicit(&lock->state, AWAITED, memory_order_acquire) != FREE)
        pp_kernel_call(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, AWAITED);
}

void pp_lock_release(pp_lock *lock) {
    if (atomic_exchange_explicit(&lock->state, FREE, memory_order_release) == AWAITED)
        pp_kernel_call(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
