#include "cores.h"

#include <err.h>
#include <hwloc.h>

static hwloc_topology_t allowed_topology(void) {
    static hwloc_topology_t topology;
    const unsigned long flags =
        HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING;
    if (!topology && (hwloc_topology_init(&topology) || hwloc_topology_set_flags(topology, flags) ||
                      hwloc_topology_load(topology)))
        err(2, "cannot read the machine's topology");
    return topology;
}

static int core_depth(void) {
    return hwloc_get_type_or_below_depth(allowed_topology(), HWLOC_OBJ_CORE);
}

unsigned pp_cores_count(void) {
    return hwloc_get_nbobjs_by_depth(allowed_topology(), core_depth());
}

void pp_cores_use(unsigned count) {
    hwloc_bitmap_t processors = hwloc_bitmap_alloc();
    for (unsigned index = 0; processors && index < count && index < pp_cores_count(); index++) {
        hwloc_obj_t core = hwloc_get_obj_by_depth(allowed_topology(), core_depth(), index);
        hwloc_bitmap_set(processors, (unsigned)hwloc_bitmap_first(core->cpuset));
    }
    if (!processors || hwloc_set_cpubind(allowed_topology(), processors, HWLOC_CPUBIND_THREAD))
        err(2, "cannot bind to %u cores", count);
    hwloc_bitmap_free(processors);
}
