#include "machine.h"

#include <errno.h>
#include <poolproof/thread_pool.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static pp_status status_from_errno(pp_status otherwise) {
    return errno == ENOMEM ? PP_NO_MEMORY : otherwise;
}

/* hwloc would otherwise move the calling thread across all the processors, to question each. */
static int forbid_moving(hwloc_topology_t machine, unsigned long flags) {
#if HWLOC_API_VERSION >= 0x00020500
    return hwloc_topology_set_flags(machine, flags | HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
#else
    /* Only this component does so, and other architectures lack it. */
    if (hwloc_topology_set_components(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86") &&
        errno != EINVAL)
        return -1;
    return hwloc_topology_set_flags(machine, flags);
#endif
}

static pp_status load(hwloc_topology_t *machine) {
    if (hwloc_topology_init(machine) != 0)
        return PP_NO_MEMORY;
    /* The cpuset may widen later, so keep the processors that it forbids today. */
    if (forbid_moving(*machine, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) == 0 &&
        hwloc_topology_set_all_types_filter(*machine, HWLOC_TYPE_FILTER_KEEP_NONE) == 0 &&
        hwloc_topology_set_type_filter(*machine, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL) == 0 &&
        hwloc_topology_load(*machine) == 0)
        return PP_OK;
    pp_status status = status_from_errno(PP_UNSUPPORTED);
    hwloc_topology_destroy(*machine);
    return status;
}

pp_status pp_machine_get(hwloc_topology_t *machine) {
    /* No lock, which a fork could leave held. Racing first callers each load one; the swap
     * publishes the winner's, complete and constant from then on, and the others drop theirs. */
    static _Atomic(hwloc_topology_t) shared;
    hwloc_topology_t winner = atomic_load_explicit(&shared, memory_order_acquire);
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
    *machine = winner;
    return PP_OK;
}

unsigned pp_machine_count_cores(hwloc_topology_t machine, hwloc_const_cpuset_t mask) {
    /* Where the system names no cores, each processor stands for one. */
    int depth = hwloc_get_type_or_below_depth(machine, HWLOC_OBJ_CORE);
    unsigned cores = 0;
    hwloc_obj_t core = NULL;
    while ((core = hwloc_get_next_obj_covering_cpuset_by_depth(machine, mask, depth, core)))
        cores++;
    return cores > 0 ? cores : 1;
}

pp_status pp_machine_default_threads(unsigned *threads) {
    hwloc_topology_t machine;
    pp_status status = pp_machine_get(&machine);
    if (status != PP_OK)
        return status;
    hwloc_cpuset_t mask = hwloc_bitmap_alloc();
    if (!mask || hwloc_get_cpubind(machine, mask, HWLOC_CPUBIND_THREAD) != 0)
        status = status_from_errno(PP_UNSUPPORTED);
    else
        *threads = MIN(pp_machine_count_cores(machine, mask), PP_THREAD_POOL_MAX_THREADS);
    hwloc_bitmap_free(mask);
    return status == PP_OK ? pp_quota_apply("", threads) : status;
}

pp_status pp_machine_pin(hwloc_const_cpuset_t processors) {
    hwloc_topology_t machine;
    pp_status status = pp_machine_get(&machine);
    if (status != PP_OK)
        return status;
    hwloc_cpuset_t granted = hwloc_bitmap_alloc();
    if (!granted)
        return PP_NO_MEMORY;
    /* The kernel drops processors outside the cpuset without a word, so read the mask back. */
    if (hwloc_set_cpubind(machine, processors, HWLOC_CPUBIND_THREAD) != 0 ||
        hwloc_get_cpubind(machine, granted, HWLOC_CPUBIND_THREAD) != 0)
        status = status_from_errno(PP_INVALID);
    else if (!hwloc_bitmap_isequal(granted, processors))
        status = PP_INVALID;
    hwloc_bitmap_free(granted);
    return status;
}

size_t pp_affinity_count_groups(const char *text) {
    size_t groups = text && *text != '\0';
    for (; groups > 0 && (text = strchr(text, ';')); text++)
        groups++;
    return groups;
}

static bool skip(const char **text, char separator) {
    bool found = **text == separator;
    *text += found;
    return found;
}

/* Returns the system's number, which counts from 0; or -1. strtol alone would take a sign too. */
static int read_processor(const char **text, hwloc_const_cpuset_t machine) {
    long number = **text >= '0' && **text <= '9' ? strtol(*text, (char **)text, 10) : 0;
    return number - 1 <= hwloc_bitmap_last(machine) ? (int)(number - 1) : -1;
}

pp_status pp_affinity_read_group(const char **text, hwloc_const_cpuset_t machine,
                                 hwloc_cpuset_t *group) {
    *group = hwloc_bitmap_alloc();
    int first = read_processor(text, machine);
    bool is_range = skip(text, '-');
    for (int last = is_range ? read_processor(text, machine) : first;;) {
        if (first < 0 || last < first)
            return PP_INVALID;
        if (!*group || hwloc_bitmap_set_range(*group, (unsigned)first, last) != 0)
            return PP_NO_MEMORY;
        if (is_range || !skip(text, ','))
            break;
        first = last = read_processor(text, machine);
    }
    bool ended = **text == '\0' || skip(text, ';');
    return ended && hwloc_bitmap_isincluded(*group, machine) ? PP_OK : PP_INVALID;
}
