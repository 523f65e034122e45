/* Where the stacks of a checked program's threads are, and were. The C library keeps the stack of a
 * thread that has ended, with all that it held. */
#ifndef POOLPROOF_PROBE_PROGRAM_THREAD_AREAS_H
#define POOLPROOF_PROBE_PROGRAM_THREAD_AREAS_H

#include "probe/module.h"

#include <pthread.h>
#include <stddef.h>

/* Nothing is remembered before this. */
void pp_thread_areas_keep(void);

/* The size of the stack that a thread with these attributes gets; 0 if nothing is remembered. */
size_t pp_thread_area_size(const pthread_attr_t *attributes);

/* Remembers the calling thread's. Thread-safe. */
void pp_thread_area_enter(size_t size);

typedef struct pp_thread_area {
    pthread_t handle;
    pp_range range; /* the stack, its thread-local variables and the C library's record */
    /* It holds its own address, scrambled, for as long as the memory has had no other use. */
    const uintptr_t *mark;
} pp_thread_area;

const pp_thread_area *pp_thread_areas(size_t *count);

/* The mark must be readable. */
bool pp_thread_area_stands(const pp_thread_area *area);

#endif
