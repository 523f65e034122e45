/* Affinity on a machine of made-up CPUs, by the kernel's rules. A thread is named by its handle if
 * that is given, and otherwise by its id, 0 for the caller. Results are 0 or an errno. */
#ifndef POOLPROOF_PROBE_MACHINE_MASKS_H
#define POOLPROOF_PROBE_MACHINE_MASKS_H

#include "probe/interpose/threads.h"
#include "probe/machine/machine.h"

#include <pthread.h>
#include <sched.h>

int pp_mask_get(const pthread_t *handle, pid_t id, size_t size, cpu_set_t *set);
int pp_mask_set(const pthread_t *handle, pid_t id, size_t size, const cpu_set_t *set);

/* The CPU that the calling thread is said to be on. */
int pp_mask_current_cpu(void);

/* Notes a mask, real or made up, if it is the first that the backend has been given. */
void pp_mask_note_read(size_t size, const cpu_set_t *set);

/* Returns that mask, or null. */
const pp_mask *pp_mask_first_read(void);

#endif
