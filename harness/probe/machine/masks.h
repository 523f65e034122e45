/* Affinity on a machine of made-up CPUs, by the kernel's rules. A thread is named by its handle if
 * that is given, and otherwise by its id, 0 for the caller. Results are 0 or an errno. */
#ifndef POOLPROOF_PROBE_MACHINE_MASKS_H
#define POOLPROOF_PROBE_MACHINE_MASKS_H

#include "probe/machine/machine.h"

#include <pthread.h>
#include <sched.h>

/* An empty one stands for all the CPUs. */
typedef struct pp_mask {
    cpu_set_t sets[PP_MACHINE_MOST_CPUS / CPU_SETSIZE];
} pp_mask;

int pp_mask_get(const pthread_t *handle, pid_t id, size_t size, cpu_set_t *set);
int pp_mask_set(const pthread_t *handle, pid_t id, size_t size, const cpu_set_t *set);

/* The CPU that the calling thread is said to be on. */
int pp_mask_current_cpu(void);

/* Finds the mask of a thread that the caller is about to start. If `*attributes` hold one, which
 * the real kernel might refuse, they are replaced by `plain`, for the caller to destroy. */
int pp_mask_inherit(pp_mask *mask, const pthread_attr_t **attributes, pthread_attr_t *plain);

#endif
