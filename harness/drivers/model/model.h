/* What the model's own files ask of each other. Faces need none of it. */
#ifndef POOLPROOF_DRIVERS_MODEL_MODEL_H
#define POOLPROOF_DRIVERS_MODEL_MODEL_H

#include "drivers/model/command.h"
#include "drivers/model/simulator.h"

extern pp_simulator_counts pp_sim_counts;

static inline bool pp_sim_is_work(const pp_sim_command *command) {
    return command->request.action <= PP_SIM_HOST_FUNCTION;
}

/* command.c: what a command waits for. */

/* Moves the command to `queue`, or with null to none. */
void pp_sim_enqueue(pp_sim_command *command, pp_sim_queue *queue);

/* Has the next pp_sim_settle look at the command again. */
void pp_sim_reconsider(pp_sim_command *command);

/* Completes commands until no more can. */
void pp_sim_settle(void);

/* Marks all that stands between now and the flag as wanted. */
void pp_sim_want(pp_sim_flag *flag);

/* Runs a command that waits for nothing. */
void pp_sim_start(pp_sim_command *command);
void pp_sim_finish(pp_sim_command *command);

/* completion.c: when a command that waits for nothing completes. */

/* Takes note of a new command. Returns a reference to the hold that it meets, if any. */
pp_sim_flag *pp_sim_admit(pp_sim_command *command);

/* Starts the command now or later, as the policy says. */
void pp_sim_offer(pp_sim_command *command);
void pp_sim_retire(pp_sim_command *command);

/* Lets the device make progress between two calls. */
void pp_sim_tick(void);

/* host_function.c */

void pp_sim_host_function_queue(pp_sim_command *command);

/* Whether a queued function lacks a thread. If so the caller must, without the lock, start one. */
bool pp_sim_host_thread_needed(void);
void pp_sim_host_thread_start(void);

/* Needs no lock. */
bool pp_sim_in_host_function(void);

/* Each file's part of pp_simulator_restore. */
void pp_sim_restore_completion(void);
void pp_sim_restore_host_functions(void);
void pp_sim_restore_objects(void);

#endif
