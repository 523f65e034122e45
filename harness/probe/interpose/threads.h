/* What the leak check and a made-up machine need to know of threads besides their number. */
#ifndef POOLPROOF_PROBE_INTERPOSE_THREADS_H
#define POOLPROOF_PROBE_INTERPOSE_THREADS_H

#include "probe/machine/masks.h"

#include <stdbool.h>
#include <stdint.h>

/* Whether the ledger holds a thread that was started after it had counted `made` of them. */
bool pp_threads_any_newer(uint64_t made);

/* Reads the mask of a thread, named as in masks.h, and replaces it unless `mask` is null. Returns
 * false if this process has no such thread. */
bool pp_threads_swap_mask(const pthread_t *handle, pid_t id, const pp_mask *mask, pp_mask *earlier);

/* Gives every thread all the CPUs. */
void pp_threads_clear_masks(void);

#endif
