/* The traits of the simulated devices. A real one never changes under a process, and libraries rely
 * on that, so a trait that the backend has seen stays as it is until the process ends. */
#ifndef POOLPROOF_DRIVERS_MODEL_HARDWARE_H
#define POOLPROOF_DRIVERS_MODEL_HARDWARE_H

#include "drivers/model/model.h"

/* Returns a trait on which the current call's answer depends. */
uint32_t pp_sim_trait(pp_simulator_trait trait);

void pp_sim_restore_hardware(void);

#endif
