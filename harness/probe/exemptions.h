/* Allocations that a backend causes but cannot answer for. Thread-safe. */
#ifndef POOLPROOF_PROBE_EXEMPTIONS_H
#define POOLPROOF_PROBE_EXEMPTIONS_H

#include "probe/stack.h"

/* Whether what the code at `caller` allocates is never the backend's. Cheap. */
bool pp_exempt_caller(uintptr_t caller);

/* Whether what `stack` allocates is never the backend's. */
bool pp_exempt_from_ledger(const pp_stack *stack);

/* Whether the calling thread is inside code that cannot bear a failed allocation. Unless
 * `thorough`, which is ten times dearer, only the frames that a pp_stack holds are looked at. */
bool pp_exempt_from_faults(bool thorough);

/* Leaves every call unfailed, and uncounted, for which `bears` returns false. */
void pp_exempt_faults_unless(bool (*bears)(void));
bool pp_exempt_from_every_fault(void);

/* Whether `address` lies in a library that is nothing but an allocator, or in a GPU's driver. */
bool pp_exempt_allocator(uintptr_t address);
bool pp_exempt_driver(uintptr_t address);

/* Whether what the code at `caller` maps is an allocator's arena, which may grow as it likes. */
bool pp_exempt_mapper(uintptr_t caller);

/* For a backend with an allocator inside it, whose arenas cannot be told from other mappings. */
void pp_exempt_every_mapping(void);

#endif
