/* One thread's part of the memory model, which the scheduler keeps with the thread. */
#ifndef POOLPROOF_PROBE_MEMORY_VIEW_H
#define POOLPROOF_PROBE_MEMORY_VIEW_H

#include "probe/memory/call_path.h"
#include "probe/memory/vector_clock.h"

typedef struct pp_view {
    uint64_t stamp; /* its slot and its present tick, as a shadow cell holds them */
    uint32_t slot, first_tick;
    pp_vector_clock now;
    pp_vector_clock fenced;              /* as at its last release fence */
    pp_vector_clock pending;             /* what its next acquire fence will add */
    const struct pp_thread *predecessor; /* in its slot */
    bool unseen; /* it is in code that may synchronise unseen, or has not shown otherwise */
    bool publishes_at_exit; /* the C++ library will make a future ready for it, unseen */
    uint32_t ignoring;      /* annotations that hide its accesses */
    pp_calls calls;
} pp_view;

#endif
