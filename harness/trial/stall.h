/* Tells a deadlock of free-running threads from a slow test, without waiting for the time limit. */
#ifndef POOLPROOF_TRIAL_STALL_H
#define POOLPROOF_TRIAL_STALL_H

#include <stdint.h>
#include <sys/types.h>

#define PP_STALL_MESSAGE "deadlock: every thread is waiting, and none can time out"

/* Returns 0 unless each thread of the process waits, with no time limit, for something that only
 * another of them could do. If two calls return the same other number, none has run in between. */
uint64_t pp_stall_look(pid_t process);

#endif
