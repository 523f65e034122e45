/* What the kernel holds for this process that a body can change and a restart does not put back:
 * limits, timers, pending signals, the working folder, credentials, the protection of its memory
 * and the like. Nothing here allocates or keeps state in the C library. */
#ifndef POOLPROOF_TRIAL_KERNEL_STATE_H
#define POOLPROOF_TRIAL_KERNEL_STATE_H

#include <stdint.h>

typedef struct pp_kernel_state_reader {
    long status, timers; /* descriptors in /proc */
} pp_kernel_state_reader;

/* It lasts as long as the process. */
pp_kernel_state_reader pp_kernel_state_open(void);

typedef struct pp_kernel_state {
    uint64_t hash; /* differs if any of that state does */
    uint64_t
        handled; /* a bit for each signal, from 1, that is caught or ignored; not in the hash */
} pp_kernel_state;

pp_kernel_state pp_kernel_state_read(pp_kernel_state_reader reader);

#endif
