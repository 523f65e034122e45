/* A count of unfinished work, which any number of threads can wait to see at zero. All zeros is an
 * open latch. Thread-safe. */
#ifndef POOLPROOF_THREAD_POOL_LATCH_H
#define POOLPROOF_THREAD_POOL_LATCH_H

#include <stdatomic.h>
#include <stdint.h>

typedef struct pp_latch {
    _Atomic uint32_t word;
} pp_latch;

/* Sets the count of a latch that no other thread is using. */
void pp_latch_reset(pp_latch *latch, uint32_t count);

/* Call it before the work can be found by the thread that will finish it. */
void pp_latch_add(pp_latch *latch);

/* Takes `count` off. A waiter may free the latch as soon as it sees zero, even before this
 * returns. */
void pp_latch_finish(pp_latch *latch, uint32_t count);

/* Returns once it has seen zero, and with it all that the finished work wrote. Spins for at most
 * `spin_nanoseconds` before it sleeps. */
void pp_latch_wait(pp_latch *latch, uint64_t spin_nanoseconds);

#endif
