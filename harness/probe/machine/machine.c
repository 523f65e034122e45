#include "probe/machine/machine.h"

#include "probe/interpose/threads.h"
#include "probe/owner.h"

#include <stdatomic.h>

_Atomic bool pp_machine_refuses_membarrier;

static pp_machine shown;
static atomic_bool processors_seen, cgroup_seen;

pp_machine pp_machine_show(pp_machine wanted) {
    if (!processors_seen && !cgroup_seen) {
        shown.processors = wanted.processors;
        pp_threads_clear_masks();
    }
    if (!cgroup_seen) {
        const pp_cgroup unlimited = {.version = 2, .groups = 1, .period = 100000};
        shown.cgroup = !wanted.cgroup.version && shown.processors.count ? unlimited : wanted.cgroup;
    }
    return shown;
}

static void note_look(atomic_bool *seen) {
    if (pp_owner_inherited() != PP_OWNER_HARNESS &&
        !atomic_load_explicit(seen, memory_order_relaxed))
        atomic_store_explicit(seen, true, memory_order_relaxed);
}

const pp_processors *pp_machine_processors(void) {
    note_look(&processors_seen);
    return &shown.processors;
}

const pp_cgroup *pp_machine_cgroup(void) {
    note_look(&cgroup_seen);
    return &shown.cgroup;
}
