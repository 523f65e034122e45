/* The devices' one clock, and when each of the latest commands started and ended. The clock moves
 * only as work completes and when it is told to, so times depend on nothing but the calls made. */
#ifndef POOLPROOF_DRIVERS_MODEL_TIMELINE_H
#define POOLPROOF_DRIVERS_MODEL_TIMELINE_H

#include "drivers/model/model.h"

/* In ticks. It never goes back, not even between runs, and is never 0. */
uint64_t pp_sim_now(void);

/* What a Level Zero device's counter, which wraps, shows at `time`. */
uint64_t pp_sim_counter_at(uint64_t time);

/* Notes a new command, whose number is one more than the last one's. */
void pp_sim_timeline_add(const pp_simulator_command *command);

/* Notes that it waits for nothing any more. Only the first call counts. */
void pp_sim_timeline_start(uint64_t number);

/* Notes its end. Unless it was dropped, that takes time. */
void pp_sim_timeline_end(uint64_t number, bool dropped);

void pp_sim_restore_timeline(void);

#endif
