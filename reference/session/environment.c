/* Work reaches the global pools only through a session, which keeps its reference until that work
 * has ended. So the last release finds the pools idle, and never runs on one of their workers.
 *
 * A retain needs no ordering, since its caller already holds a reference. Each release both
 * releases and acquires, so every holder's use comes before the last one's teardown. */
#include "environment.h"

#include <stdlib.h>

pp_status pp_environment_create(const pp_threading_options *options, pp_environment **environment) {
    if (!environment)
        return PP_INVALID;
    pp_environment *made = malloc(sizeof *made);
    if (!made)
        return PP_NO_MEMORY;
    atomic_init(&made->references, 1);
    pp_status status = pp_lanes_create(options, &made->global);
    if (status == PP_OK)
        *environment = made;
    else
        free(made);
    return status;
}

void pp_environment_retain(pp_environment *environment) {
    atomic_fetch_add_explicit(&environment->references, 1, memory_order_relaxed);
}

void pp_environment_release(pp_environment *environment) {
    if (!environment ||
        atomic_fetch_sub_explicit(&environment->references, 1, memory_order_acq_rel) > 1)
        return;
    pp_lanes_destroy(&environment->global);
    free(environment);
}
