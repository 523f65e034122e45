/* Delays a backend's threads now and then as they synchronise. Where the scheduler cannot choose
 * the order, this opens the narrow windows that free-running threads would almost never meet. */
#ifndef POOLPROOF_PROBE_JITTER_H
#define POOLPROOF_PROBE_JITTER_H

#include <stdint.h>

/* Not 0 once delays are on. */
extern uint64_t pp_jitter_seed;

/* For the rest of this process's life. Call it before the body starts any thread. */
void pp_jitter_start(uint64_t seed);

/* Perhaps sleeps, before the call that is about to be made. */
void pp_jitter_delay(void);

#endif
