/* Notes from which site's write each step reads, and steers towards pairs that the explorer wishes
 * for, as RFF does (Wolff et al., ASPLOS 2024). Taking a lock reads from whoever took it last, so
 * this works without instrumentation too. */
#ifndef POOLPROOF_PROBE_SCHEDULER_READS_FROM_H
#define POOLPROOF_PROBE_SCHEDULER_READS_FROM_H

#include "probe/scheduler/run_state.h"

/* Starts, or starts again, with no wish granted and nothing written. */
void pp_reads_begin(void);

/* The thread has come to its next step, so the one at its `site` has had its effect. */
void pp_reads_note_taken(pp_thread *self);

/* Keeps those of `ready` whose steps suit the wishes best, and returns how many they are. */
uint32_t pp_reads_prefer(pp_thread **ready, uint32_t count);

#endif
