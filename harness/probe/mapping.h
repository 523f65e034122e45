/* mmap, munmap and mremap with their ledger, for calls that come by way of syscall(). `caller` is
 * the address of the code that made the call. */
#ifndef POOLPROOF_PROBE_MAPPING_H
#define POOLPROOF_PROBE_MAPPING_H

#include "probe/module.h"

#include <stdint.h>
#include <sys/types.h>

void *pp_mapping_map(uintptr_t caller, void *address, size_t size, int protection, int flags,
                     int file, off_t offset);
int pp_mapping_unmap(uintptr_t caller, void *address, size_t size);
void *pp_mapping_remap(uintptr_t caller, void *address, size_t old_size, size_t size, int flags,
                       void *target);

/* The first part of `range` that is the probe's own private memory; or an empty one at its end. */
pp_range pp_mapping_next_own(pp_range range);

#endif
