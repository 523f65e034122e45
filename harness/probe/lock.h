/* A lock that the scheduler cannot see, for the harness's own short critical sections. Never hold
 * one across a pthread call or a schedule point. All zeros is unlocked, and so is a lock that was
 * held when this process was forked, since its holder is not here to release it. */
#ifndef POOLPROOF_PROBE_LOCK_H
#define POOLPROOF_PROBE_LOCK_H

#include <stdatomic.h>
#include <stdint.h>

typedef struct pp_lock {
    _Atomic uint32_t state;
} pp_lock;

void pp_lock_acquire(pp_lock *lock);
void pp_lock_release(pp_lock *lock);

/* Rises in a forked child. */
uint32_t pp_lock_generation(void);

#endif
