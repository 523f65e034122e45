/* How a pool's threads wait: they spin for a while, and then sleep. Thread-safe. */
#ifndef POOLPROOF_THREAD_POOL_WAITING_H
#define POOLPROOF_THREAD_POOL_WAITING_H

#include "cache_line.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The threads of one pool that have nothing to do: workers, and callers that wait on a latch. */
typedef struct pp_idlers {
    PP_OWN_CACHE_LINE atomic_uint hunger; /* changes when one has been idle for a while */
    uint64_t spin_nanoseconds;
    PP_OWN_CACHE_LINE atomic_uint sleepers; /* workers that nobody has yet chosen to wake */
    sem_t wake_ups;
} pp_idlers;

/* A worker's wait. Returns when `work` has returned true, or after a sleep. It does not sleep if
 * `is_needed`, which must look for work with sequentially consistent loads. */
void pp_idlers_wait(pp_idlers *idlers, bool (*work)(void *), bool (*is_needed)(void *),
                    void *context);

/* Wakes up to `count` workers. Call it after publishing that much work with a sequentially
 * consistent write. Costs one load while nobody sleeps. */
void pp_idlers_wake(pp_idlers *idlers, unsigned count);

/* A count of unfinished work. Add to it before that work can be found by another thread. */
typedef _Atomic uint32_t pp_latch;

/* Takes `count` off. A waiter may free the latch as soon as it sees zero, even before this returns.
 */
void pp_latch_finish(pp_latch *latch, uint32_t count);

/* Returns once it has seen zero, and with it all that the finished work wrote. Meanwhile it calls
 * `help` now and then, which returns whether it found something to do. */
void pp_latch_wait(pp_latch *latch, pp_idlers *idlers, bool (*help)(void *), void *context);

/* Has those that sleep on a latch call `help` again. The caller's work must count in it. */
void pp_latch_rouse(pp_latch *latch);

#endif
