/* Where idle workers sleep. Thread-safe. */
#ifndef POOLPROOF_THREAD_POOL_PARKING_H
#define POOLPROOF_THREAD_POOL_PARKING_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct pp_parking {
    atomic_uint sleepers; /* not yet chosen to wake; changed only under the lock */
    unsigned wake_ups;    /* given, and not yet taken by a sleeper */
    pthread_mutex_t lock;
    pthread_cond_t woken;
} pp_parking;

#define PP_PARKING_INITIALIZER                                                                     \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .woken = PTHREAD_COND_INITIALIZER }

void pp_parking_destroy(pp_parking *parking);

/* Sleeps until woken, and returns true; or returns false at once if `is_needed(context)`, which
 * must look for work with sequentially consistent loads. */
bool pp_parking_sleep(pp_parking *parking, bool (*is_needed)(void *context), void *context);

/* Wakes up to `count` sleepers. Call it after publishing that much work with a sequentially
 * consistent write. Costs one load while nobody sleeps. */
void pp_parking_wake(pp_parking *parking, unsigned count);

#endif
