/* What the leak check and a made-up machine need to know of threads besides their number. */
#ifndef POOLPROOF_PROBE_INTERPOSE_THREADS_H
#define POOLPROOF_PROBE_INTERPOSE_THREADS_H

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

/* Whether the ledger holds a thread that was started after it had counted `made` of them. */
bool pp_threads_any_newer(uint64_t made);

typedef struct pp_thread_state {
    uintptr_t id; /* in the ledger */
    pthread_t handle;
    pid_t kernel_id; /* this and the handle are 0 until it has started */
    void *argument;
    bool joinable, ended;
} pp_thread_state;

/* Visits each thread that has not been given back. All other threads must have been stopped. */
void pp_threads_each(void (*visit)(const pp_thread_state *state));

/* While the first is set, a backend can make no thread key. While the second is, a thread's first
 * value for a key counts as an allocation, which can fail. */
extern _Atomic bool pp_threads_keys_used_up, pp_threads_values_allocate;

/* A thread's affinity where the CPUs are made up. An empty one stands for all of them. */
typedef struct pp_mask {
    cpu_set_t sets[2];
} pp_mask;

/* Finds the mask of a thread that the caller is about to start, and returns 0 or an errno. If
 * `*attributes` hold one, which the real kernel might refuse, they are replaced by `plain`. */
typedef int pp_mask_source(pp_mask *mask, const pthread_attr_t **attributes, pthread_attr_t *plain);
void pp_threads_set_mask_source(pp_mask_source *source);

/* Reads the mask of a thread, named as in probe/machine/masks.h, and replaces it unless `mask` is
 * null. Returns false if this process has no such thread. */
bool pp_threads_swap_mask(const pthread_t *handle, pid_t id, const pp_mask *mask, pp_mask *earlier);

/* Gives every thread all the CPUs. */
void pp_threads_clear_masks(void);

#endif
