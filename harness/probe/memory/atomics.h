/* Atomics as C11 has them. Each keeps its last few stores, in the order in which they ran. A load
 * may read any of them, as a choice of the schedule, unless it has been shown a later one.
 *
 * The caller does the real operation, and says what it found. Orders are memory_order values. The
 * access may be changed to what it proves to be. */
#ifndef POOLPROOF_PROBE_MEMORY_ATOMICS_H
#define POOLPROOF_PROBE_MEMORY_ATOMICS_H

#include "probe/memory/races.h"

/* Returns what the load reads: `held`, or an older value. */
pp_value pp_atomic_load(pp_thread *self, pp_access *access, int order, pp_value held);

/* A load that must read the newest value. */
void pp_atomic_load_newest(pp_thread *self, pp_access *access, int order, pp_value held);

void pp_atomic_store(pp_thread *self, pp_access *access, int order, pp_value held, pp_value stored);

/* A load and a store in one. */
void pp_atomic_update(pp_thread *self, pp_access *access, int order, pp_value held,
                      pp_value stored);

/* Whether a weak compare-and-exchange that could succeed is to fail. */
bool pp_atomic_fails_spuriously(pp_thread *self);

/* The kernel has read this futex for the thread, which therefore cannot go back to older values. */
void pp_atomic_note_futex(pp_thread *self, const void *word);

#endif
