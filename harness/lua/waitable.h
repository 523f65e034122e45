/* A number that threads change and wait on: what counters, gates and barriers are made of. Changing
 * it takes no lock unless a thread is waiting, and the scheduler sees every step. */
#ifndef POOLPROOF_LUA_WAITABLE_H
#define POOLPROOF_LUA_WAITABLE_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct pp_waitable {
    _Atomic int64_t value;
    _Atomic unsigned waiters;
    _Atomic uint32_t generation; /* of the process whose threads the rest is for */
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} pp_waitable;

void pp_waitable_init(pp_waitable *number, int64_t value);
int64_t pp_waitable_get(pp_waitable *number);
void pp_waitable_set(pp_waitable *number, int64_t value);

/* Returns the new value. */
int64_t pp_waitable_add(pp_waitable *number, int64_t amount);

/* Waits until the value is at least `target`, and returns false if `seconds` pass first, by
 * pp_run_now. A negative `seconds` waits for ever. */
bool pp_waitable_wait(pp_waitable *number, int64_t target, double seconds);

#endif
