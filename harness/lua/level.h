/* A number that threads change and wait on: what counters, gates and barriers are made of. Changing
 * it takes no lock unless a thread is waiting, and the scheduler sees every step. */
#ifndef POOLPROOF_LUA_LEVEL_H
#define POOLPROOF_LUA_LEVEL_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct pp_level {
    _Atomic int64_t value;
    _Atomic unsigned waiters;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} pp_level;

void pp_level_init(pp_level *level, int64_t value);
int64_t pp_level_get(pp_level *level);
void pp_level_set(pp_level *level, int64_t value);

/* Returns the new value. */
int64_t pp_level_add(pp_level *level, int64_t amount);

/* Waits until the value is at least `target`, and returns false if `seconds` pass first. A negative
 * `seconds` waits for ever. */
bool pp_level_wait(pp_level *level, int64_t target, double seconds);

#endif
