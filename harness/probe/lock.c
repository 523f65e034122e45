#include "probe/lock.h"

#include "probe/kernel.h"

#include <linux/futex.h>
#include <pthread.h>
#include <stdbool.h>

/* A lock that is not free also holds the generation in which it was taken, times PHASES. */
enum {
    FREE,
    HELD,
    AWAITED,
    PHASES = 4
};

static uint32_t generation;

static void enter_child(void) {
    generation++;
}

/* Before other handlers, which may take locks. */
__attribute__((constructor(101))) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, enter_child);
}

uint32_t pp_lock_generation(void) {
    return generation;
}

static bool has_holder(uint32_t state) {
    return state != FREE && state / PHASES == generation;
}

void pp_lock_acquire(pp_lock *lock) {
    const uint32_t held = generation * PHASES + HELD, awaited = generation * PHASES + AWAITED;
    uint32_t expected = FREE;
    if (atomic_compare_exchange_strong_explicit(&lock->state, &expected, held, memory_order_acquire,
                                                memory_order_relaxed))
        return;
    while (has_holder(atomic_exchange_explicit(&lock->state, awaited, memory_order_acquire)))
        pp_kernel_call(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, awaited);
}

void pp_lock_release(pp_lock *lock) {
    if (atomic_exchange_explicit(&lock->state, FREE, memory_order_release) % PHASES == AWAITED)
        pp_kernel_call(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
