#include "lua/waitable.h"

#include "lua/current_run.h"
#include "probe/lock.h"
#include "probe/schedule.h"

#include <errno.h>
#include <time.h>

static void make_unawaited(pp_waitable *number) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&number->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&number->mutex, NULL);
    number->waiters = 0;
    number->generation = pp_lock_generation();
}

void pp_waitable_init(pp_waitable *number, int64_t value) {
    atomic_init(&number->value, value);
    make_unawaited(number);
}

/* A forked child has none of the threads that were waiting, or that held the mutex. */
static void forget_parent(pp_waitable *number) {
    static pp_lock lock;
    if (number->generation == pp_lock_generation())
        return;
    pp_lock_acquire(&lock);
    if (number->generation != pp_lock_generation())
        make_unawaited(number);
    pp_lock_release(&lock);
}

int64_t pp_waitable_get(pp_waitable *number) {
    pp_schedule_point(number, false, "reads a counter or gate");
    pp_schedule_acquire(number);
    return atomic_load(&number->value);
}

static void wake_waiters(pp_waitable *number) {
    forget_parent(number);
    if (atomic_load(&number->waiters) == 0)
        return;
    pthread_mutex_lock(&number->mutex);
    pthread_cond_broadcast(&number->changed);
    pthread_mutex_unlock(&number->mutex);
}

void pp_waitable_set(pp_waitable *number, int64_t value) {
    pp_schedule_point(number, true, "sets a counter or gate");
    pp_schedule_release(number);
    atomic_store(&number->value, value);
    wake_waiters(number);
}

int64_t pp_waitable_add(pp_waitable *number, int64_t amount) {
    pp_schedule_point(number, true, "adds to a counter");
    pp_schedule_acquire(number);
    pp_schedule_release(number);
    uint64_t before = (uint64_t)atomic_fetch_add(&number->value, amount);
    wake_waiters(number);
    return (int64_t)(before + (uint64_t)amount);
}

static struct timespec deadline_after(double seconds) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    int64_t nanoseconds = time.tv_nsec + (int64_t)(seconds * 1e9);
    return (struct timespec){time.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

/* Sleeps with the mutex held until the value is at least `target`, or for `seconds` on the
 * monotonic clock. */
static bool sleep_until(pp_waitable *number, int64_t target, double seconds) {
    struct timespec deadline = seconds < 0 ? (struct timespec){0} : deadline_after(seconds);
    bool reached;
    for (int error = 0; !(reached = atomic_load(&number->value) >= target) && error != ETIMEDOUT;)
        error = seconds < 0 ? pthread_cond_wait(&number->changed, &number->mutex)
                            : pthread_cond_timedwait(&number->changed, &number->mutex, &deadline);
    return reached;
}

bool pp_waitable_wait(pp_waitable *number, int64_t target, double seconds) {
    if (pp_waitable_get(number) >= target)
        return true;
    forget_parent(number);
    /* Virtual time knows of no suspension, and reading it is a step of the schedule. */
    bool may_be_suspended = seconds > 0 && !pp_schedule_active();
    double end = may_be_suspended ? pp_run_now() + seconds : 0;
    pthread_mutex_lock(&number->mutex);
    /* Announce before the last look: whoever changes the value either sees us or we see it. */
    atomic_fetch_add(&number->waiters, 1);
    bool reached;
    while (!(reached = sleep_until(number, target, seconds)) && may_be_suspended &&
           (seconds = end - pp_run_now()) > 0)
        continue;
    atomic_fetch_sub(&number->waiters, 1);
    pp_schedule_acquire(number);
    pthread_mutex_unlock(&number->mutex);
    return reached;
}
