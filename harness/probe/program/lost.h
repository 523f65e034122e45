/* Finds what a checked program has lost by the time that it exits: blocks, threads, descriptors and
 * driver objects that nothing in its memory refers to, and threads that ended and were not joined.
 */
#ifndef POOLPROOF_PROBE_PROGRAM_LOST_H
#define POOLPROOF_PROBE_PROGRAM_LOST_H

#include "probe/module.h"
#include "probe/program/link.h"

/* Comes before the program runs. A descriptor can be found lost only with `renumbers`. */
void pp_lost_prepare(bool renumbers);

/* Comes before the destructors. A driver may be gone by the time that they run, so it is right for
 * them to drop its objects: one whose handle is in a block that they free is not lost. */
void pp_lost_note_exit(void);

/* Ends the process with a finding if anything is lost. `floor` is where the calling thread's stack
 * ends, or 0. `after_error`, a program need not have tidied up, so only what the owner dropped in
 * the call that met the fault counts. Returns whether other threads were stopped, in which case the
 * streams have been flushed and the process must end at once. */
bool pp_lost_seek(pp_link *link, uintptr_t floor, bool after_error);

/* Says that any value in `values` refers to the ledger's object `id`. It may be called again for
 * the same object. */
typedef void pp_reference_visitor(pp_resource resource, uintptr_t id, pp_range values);

/* Registers a driver's list of its objects. Those that it leaves out are never lost. */
void pp_lost_set_driver(void (*list)(pp_reference_visitor *visit));

#endif
