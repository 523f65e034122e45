/* Decides which drivers a process meets, and says what they offer. Needs no probe. */
#ifndef POOLPROOF_DRIVERS_CHOICE_H
#define POOLPROOF_DRIVERS_CHOICE_H

#include "drivers/apis.h"

/* Sets the environment so that programs executed from now on meet the simulator or, with `system`,
 * the machine's own drivers behind the tap. `folder` is the absolute path of lib/poolproof. Call it
 * once, while the process has one thread. Returns null, or what is wrong. */
const char *pp_driver_choose(bool system, const char *folder);

/* Calls `load` with each simulated library that has to be loaded before the code under test, since
 * a DT_RPATH there would come before the choice. There is none with the system's drivers. */
void pp_driver_each_stand_in(void (*load)(const char *path, void *context), void *context);

/* Loads and starts each driver to describe it. A real driver may hang or crash here, and does not
 * survive a fork, so call this in a watched process that was executed after pp_driver_choose, links
 * the probe and will run no case. */
void pp_driver_describe(pp_driver_description descriptions[PP_DRIVER_APIS]);

#endif
