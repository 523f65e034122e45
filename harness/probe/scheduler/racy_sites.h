/* Learns at which sites memory accesses race, so that later schedules need not consider a switch at
 * all the others. It only steers: some schedules consider every access. */
#ifndef POOLPROOF_PROBE_SCHEDULER_RACY_SITES_H
#define POOLPROOF_PROBE_SCHEDULER_RACY_SITES_H

#include "probe/scheduler/run_state.h"

/* A number below PP_SITES for a code address, the same wherever its file is loaded. */
uint32_t pp_site_of(uintptr_t caller);

/* The thread is taking its step, which is an access. */
void pp_racy_sites_note_access(const pp_thread *self);

void pp_racy_sites_note_free(const pp_thread *self, const void *block, size_t size);

#endif
