#include "library.h"

#include <pthread.h>
#include <sched.h>

static atomic_bool locked, raised, stopping;
static _Atomic(void (*)(void)) pending;
static pthread_t worker;

bool library_try_lock(void) {
    return !atomic_exchange(&locked, true);
}

void library_unlock(void) {
    atomic_store_explicit(&locked, false, memory_order_release);
}

void library_raise(void) {
    raised = true;
}

bool library_is_raised(void) {
    return raised;
}

void library_set(atomic_int *flag) {
    atomic_store_explicit(flag, 1, memory_order_release);
}

static void *work(void *unused) {
    for (; !stopping; sched_yield()) {
        void (*task)(void) = pending;
        if (task) {
            task();
            pending = NULL;
        }
    }
    return unused;
}

void library_start(void) {
    pthread_create(&worker, NULL, work, NULL);
}

void library_run(void (*task)(void)) {
    pending = task;
    while (pending)
        sched_yield();
}

void library_stop(void) {
    stopping = true;
    pthread_join(worker, NULL);
}
