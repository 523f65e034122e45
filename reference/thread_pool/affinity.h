/* The affinity string: groups separated by ';', each either a list "1,2,5" or one range "3-8" of
 * processor numbers. They are the system's, but counted from 1. Thread-safe. */
#ifndef POOLPROOF_THREAD_POOL_AFFINITY_H
#define POOLPROOF_THREAD_POOL_AFFINITY_H

#include <hwloc.h>
#include <poolproof/status.h>

size_t pp_affinity_count_groups(const char *text);

/* Reads the group at `*text` into a new set that the caller owns, and moves `*text` to the next.
 * Gives PP_INVALID for wrong syntax or a processor outside `machine`, whose size bounds the memory
 * that any input can take. On failure neither output is touched. */
pp_status pp_affinity_read_group(const char **text, hwloc_const_cpuset_t machine,
                                 hwloc_cpuset_t *group);

#endif
