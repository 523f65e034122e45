/* When commands complete: the policy, holds and the history. The model has no clock and no device
 * thread, so they complete inside whichever call lets them. */
#ifndef POOLPROOF_DRIVERS_MODEL_COMPLETION_H
#define POOLPROOF_DRIVERS_MODEL_COMPLETION_H

#include "drivers/model/command.h"

/* Queues a command behind `waits`, and completes whatever that allows. */
pp_sim_status pp_sim_submit(pp_sim_stream *stream, const pp_sim_request *request,
                            pp_sim_flag *const *waits, uint32_t wait_count);

/* Completes commands until no more can. */
void pp_sim_settle(void);

/* Lets the device make progress between two calls. */
void pp_sim_tick(void);

/* This file's part of pp_simulator_restore. */
void pp_sim_restore_completion(void);

#endif
