/* A lock that the scheduler cannot see, for the harness's own short critical sections. Never hold
 * one across a pthread call or a schedule point. All zeros is unlocked. */
#ifndef POOLPROOF_PROBE_LOCK_H
#define POOLPROOF_PROBE_LOCK_H

#include <stdatomic.h>
#include <stdint.h>

typedef struct pp_lock {
    _Atomic uint32_t state;
} pp_lock;

void pp_lock_acquire(pp_lock *lock);
void pp_lock_release(pp_lock *lock);

#endif
