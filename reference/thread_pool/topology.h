/* The machine's cores and processors, through hwloc. Thread-safe. */
#ifndef POOLPROOF_THREAD_POOL_TOPOLOGY_H
#define POOLPROOF_THREAD_POOL_TOPOLOGY_H

#include <hwloc.h>
#include <poolproof/status.h>

/* Gives this machine's topology, which is loaded on first use and kept for the life of the process.
 * A failure may be retried. */
pp_status pp_topology_get(hwloc_topology_t *topology);

/* Returns how many physical cores have a processor in `mask`; at least 1. */
unsigned pp_topology_count_cores(hwloc_topology_t topology, hwloc_const_cpuset_t mask);

/* Gives the number of cores in the calling thread's mask, or the CPU quota if that is lower. */
pp_status pp_topology_default_threads(unsigned *threads);

/* Makes `processors` the calling thread's mask. PP_INVALID if the system withholds any of them. */
pp_status pp_topology_pin(hwloc_const_cpuset_t processors);

#endif
