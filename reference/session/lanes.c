#include "lanes.h"

pp_status pp_lanes_create(const pp_threading_options *options, pp_lanes *lanes) {
    *lanes = (pp_lanes){0};
    pp_status status = pp_thread_pool_create(options ? &options->intra_op : NULL, &lanes->intra_op);
    if (status == PP_OK)
        status = pp_thread_pool_create(options ? &options->inter_op : NULL, &lanes->inter_op);
    if (status != PP_OK)
        pp_lanes_destroy(lanes);
    return status;
}

void pp_lanes_destroy(const pp_lanes *lanes) {
    /* With no work left this thread cannot be inside either, so neither refuses. */
    pp_thread_pool_destroy(lanes->inter_op);
    pp_thread_pool_destroy(lanes->intra_op);
}
