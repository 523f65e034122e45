#include "lua/level.h"

#include "probe/schedule.h"

#include <errno.h>
#include <time.h>

void pp_level_init(pp_level *level, int64_t value) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&level->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&level->mutex, NULL);
    atomic_init(&level->value, value);
    atomic_init(&level->waiters, 0);
}

int64_t pp_level_get(pp_level *level) {
    pp_schedule_point(level, false, "reads a counter or gate");
    return atomic_load(&level->value);
}

static void wake_waiters(pp_level *level) {
    if (atomic_load(&level->waiters) == 0)
        return;
    pthread_mutex_lock(&level->mutex);
    pthread_cond_broadcast(&level->changed);
    pthread_mutex_unlock(&level->mutex);
}

void pp_level_set(pp_level *level, int64_t value) {
    pp_schedule_point(level, true, "sets a counter or gate");
    atomic_store(&level->value, value);
    wake_waiters(level);
}

int64_t pp_level_add(pp_level *level, int64_t amount) {
    pp_schedule_point(level, true, "adds to a counter");
    uint64_t before = (uint64_t)atomic_fetch_add(&level->value, amount);
    wake_waiters(level);
    return (int64_t)(before + (uint64_t)amount);
}

static struct timespec deadline_after(double seconds) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    int64_t nanoseconds = time.tv_nsec + (int64_t)(seconds * 1e9);
    return (struct timespec){time.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

bool pp_level_wait(pp_level *level, int64_t target, double seconds) {
    if (pp_level_get(level) >= target)
        return true;
    struct timespec deadline = seconds < 0 ? (struct timespec){0} : deadline_after(seconds);
    pthread_mutex_lock(&level->mutex);
    /* Announce before the last look: whoever changes the value either sees us or we see it. */
    atomic_fetch_add(&level->waiters, 1);
    bool reached;
    for (int error = 0; !(reached = atomic_load(&level->value) >= target) && error != ETIMEDOUT;)
        error = seconds < 0 ? pthread_cond_wait(&level->changed, &level->mutex)
                            : pthread_cond_timedwait(&level->changed, &level->mutex, &deadline);
    atomic_fetch_sub(&level->waiters, 1);
    pthread_mutex_unlock(&level->mutex);
    return reached;
}
