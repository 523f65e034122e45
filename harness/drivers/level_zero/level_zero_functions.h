/* The functions that driver:call reaches. */
#ifndef POOLPROOF_DRIVERS_LEVEL_ZERO_LEVEL_ZERO_FUNCTIONS_H
#define POOLPROOF_DRIVERS_LEVEL_ZERO_LEVEL_ZERO_FUNCTIONS_H

#include "drivers/level_zero/level_zero_api.h"
#include "drivers/lua/face.h"

/* The driver and its devices, once the face has loaded it. */
extern pp_ze_platform pp_ze_loaded;

extern const pp_driver_function pp_level_zero_functions[];

#endif
