#include "topology.h"

#include "quota.h"

#include <errno.h>
#include <poolproof/thread_pool.h>
#include <stdatomic.h>

static pp_status status_from_errno(pp_status otherwise) {
    return errno == ENOMEM ? PP_NO_MEMORY : otherwise;
}

/* hwloc would otherwise move the calling thread across all the processors, to question each. */
static int forbid_moving(hwloc_topology_t topology, unsigned long flags) {
#if HWLOC_API_VERSION >= 0x00020500
    return hwloc_topology_set_flags(topology, flags | HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
#else
    /* Only this component does so, and other architectures lack it. */
    if (hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86") &&
        errno != EINVAL)
        return -1;
    return hwloc_topology_set_flags(topology, flags);
#endif
}

static pp_status load(hwloc_topology_t *topology) {
    if (hwloc_topology_init(topology) != 0)
        return PP_NO_MEMORY;
    /* The cpuset may widen later, so keep the processors that it forbids today. */
    if (forbid_moving(*topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) == 0 &&
        hwloc_topology_set_all_types_filter(*topology, HWLOC_TYPE_FILTER_KEEP_NONE) == 0 &&
        hwloc_topology_set_type_filter(*topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL) ==
            0 &&
        hwloc_topology_load(*topology) == 0)
        return PP_OK;
    pp_status status = status_from_errno(PP_UNSUPPORTED);
    hwloc_topology_destroy(*topology);
    return status;
}

pp_status pp_topology_get(hwloc_topology_t *topology) {
    /* No lock, which a fork could leave held. Racing first callers each load one; the swap
     * publishes the winner's, complete and constant from then on, and the others drop theirs. */
    static _Atomic(hwloc_topology_t) shared;
    hwloc_topology_t winner = atomic_load(&shared);
    if (!winner) {
        hwloc_topology_t loaded;
        pp_status status = load(&loaded);
        if (status != PP_OK)
            return status;
        if (atomic_compare_exchange_strong(&shared, &winner, loaded))
            winner = loaded;
        else
            hwloc_topology_destroy(loaded);
    }
    *topology = winner;
    return PP_OK;
}

unsigned pp_topology_count_cores(hwloc_topology_t topology, hwloc_const_cpuset_t mask) {
    /* Where the system names no cores, each processor stands for one. */
    int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    unsigned cores = 0;
    hwloc_obj_t core = NULL;
    while ((core = hwloc_get_next_obj_covering_cpuset_by_depth(topology, mask, depth, core)))
        cores++;
    return cores > 0 ? cores : 1;
}

static pp_status count_own_cores(hwloc_topology_t topology, unsigned *cores) {
    hwloc_cpuset_t mask = hwloc_bitmap_alloc();
    if (!mask)
        return PP_NO_MEMORY;
    pp_status status = PP_OK;
    if (hwloc_get_cpubind(topology, mask, HWLOC_CPUBIND_THREAD) == 0)
        *cores = pp_topology_count_cores(topology, mask);
    else
        status = status_from_errno(PP_UNSUPPORTED);
    hwloc_bitmap_free(mask);
    return status;
}

pp_status pp_topology_default_threads(unsigned *threads) {
    hwloc_topology_t topology;
    unsigned cores = 0;
    unsigned limit = PP_THREAD_POOL_MAX_THREADS;
    pp_status status = pp_topology_get(&topology);
    if (status == PP_OK)
        status = count_own_cores(topology, &cores);
    if (status == PP_OK)
        status = pp_quota_apply("", &limit);
    if (status == PP_OK)
        *threads = cores < limit ? cores : limit;
    return status;
}

pp_status pp_topology_pin(hwloc_const_cpuset_t processors) {
    hwloc_topology_t topology;
    pp_status status = pp_topology_get(&topology);
    if (status != PP_OK)
        return status;
    hwloc_cpuset_t granted = hwloc_bitmap_alloc();
    if (!granted)
        return PP_NO_MEMORY;
    /* The kernel drops processors outside the cpuset without a word, so read the mask back. */
    if (hwloc_set_cpubind(topology, processors, HWLOC_CPUBIND_THREAD) != 0 ||
        hwloc_get_cpubind(topology, granted, HWLOC_CPUBIND_THREAD) != 0)
        status = status_from_errno(PP_INVALID);
    else if (!hwloc_bitmap_isequal(granted, processors))
        status = PP_INVALID;
    hwloc_bitmap_free(granted);
    return status;
}
