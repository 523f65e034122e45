/* An intra-op and an inter-op pool, made and destroyed together. */
#ifndef POOLPROOF_SESSION_LANES_H
#define POOLPROOF_SESSION_LANES_H

#include <poolproof/session.h>

typedef struct pp_lanes {
    pp_thread_pool *intra_op;
    pp_thread_pool *inter_op;
} pp_lanes;

/* `options` may be null. On failure there is nothing to destroy. */
pp_status pp_lanes_create(const pp_threading_options *options, pp_lanes *lanes);

/* Neither pool may have work left. */
void pp_lanes_destroy(const pp_lanes *lanes);

#endif
