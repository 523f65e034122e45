/* The machine's cores and processors, through hwloc, and how much of them we may use. Thread-safe.
 */
#ifndef POOLPROOF_THREAD_POOL_MACHINE_H
#define POOLPROOF_THREAD_POOL_MACHINE_H

#include <hwloc.h>
#include <poolproof/status.h>

/* Gives the topology, which is loaded on first use and kept. A failure may be retried. */
pp_status pp_machine_get(hwloc_topology_t *machine);

/* Returns how many physical cores have a processor in `mask`; at least 1. */
unsigned pp_machine_count_cores(hwloc_topology_t machine, hwloc_const_cpuset_t mask);

/* Gives the number of cores in the calling thread's mask, or the CPU quota if that is lower. */
pp_status pp_machine_default_threads(unsigned *threads);

/* Makes `processors` the calling thread's mask. PP_INVALID if the system withholds any of them. */
pp_status pp_machine_pin(hwloc_const_cpuset_t processors);

/* For an affinity such as "1,2;3-4", which may be null. */
size_t pp_affinity_count_groups(const char *text);

/* Reads the group at `*text` into a new set, and moves `*text` to the next. The caller frees
 * `*group` even after a failure. Gives PP_INVALID for wrong syntax or a processor outside
 * `machine`, whose size bounds the memory that any input can take. */
pp_status pp_affinity_read_group(const char **text, hwloc_const_cpuset_t machine,
                                 hwloc_cpuset_t *group);

/* Lowers `*processors` to the tightest quota, rounded up, on the process's cgroup (v1 or v2) or on
 * any above it. `root` is where the file system begins: "" for the real one. A file that is missing
 * or makes no sense sets no limit; the only failure is PP_NO_MEMORY. */
pp_status pp_quota_apply(const char *root, unsigned *processors);

#endif
