/* A mutex under the scheduler, for condition variables to use. Each returns as its pthread call. */
#ifndef POOLPROOF_PROBE_INTERPOSE_MUTEX_H
#define POOLPROOF_PROBE_INTERPOSE_MUTEX_H

#include "probe/scheduler/turn.h"

#pragma GCC visibility push(hidden)

int pp_mutex_acquire(pp_thread *self, pthread_mutex_t *mutex, uint64_t deadline, uintptr_t caller);

/* Takes no step. */
int pp_mutex_release(pp_thread *self, pthread_mutex_t *mutex);

#pragma GCC visibility pop

#endif
