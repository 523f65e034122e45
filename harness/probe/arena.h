/* Memory for the probe's own records, which cannot come from the allocator that it interposes. */
#ifndef POOLPROOF_PROBE_ARENA_H
#define POOLPROOF_PROBE_ARENA_H

#include <stddef.h>

/* Returns zeroed memory, aligned for a pointer, that is never given back. `size` is at most a few
 * kilobytes. Lock-free, so it survives fork(). Aborts if the system has no more. */
void *pp_arena_take(size_t size);

#endif
