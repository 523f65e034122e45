/* What the entry points that behave as C++'s operator new share. */
#ifndef POOLPROOF_PROBE_ALLOCATORS_OPERATOR_NEW_H
#define POOLPROOF_PROBE_ALLOCATORS_OPERATOR_NEW_H

#include "probe/allocation.h"

/* As pp_allocation_resize, but a failure calls the new-handler and tries again, or with no handler
 * throws std::bad_alloc. */
void *pp_operator_new_resize(void *memory, pp_allocation wanted);

#endif
