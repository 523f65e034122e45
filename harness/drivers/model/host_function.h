/* Host functions run on threads of the driver's, as on hardware: on the thread that submitted them
 * they would meet its locks. A thread is started whenever all the others are inside a function. */
#ifndef POOLPROOF_DRIVERS_MODEL_HOST_FUNCTION_H
#define POOLPROOF_DRIVERS_MODEL_HOST_FUNCTION_H

#include "drivers/model/command.h"

/* Has the command's function called, and then `returned`, which has the lock. */
void pp_sim_host_function_run(pp_sim_command *command, void (*returned)(pp_sim_command *command));

/* Needs no lock. */
bool pp_sim_in_host_function(void);

/* Has one of those threads call `action`, with the lock, in a little while. There is room for one.
 */
void pp_sim_host_remind(void (*action)(void));

/* Waits for the functions, and joins their threads. */
void pp_sim_host_functions_stop(void);

#endif
