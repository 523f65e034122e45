/* t:simulator(). */
#ifndef POOLPROOF_DRIVERS_LUA_SIMULATOR_H
#define POOLPROOF_DRIVERS_LUA_SIMULATOR_H

/* Puts its controls back, at the end of a run. */
void pp_driver_restore_simulator(void);

#endif
