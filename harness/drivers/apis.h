/* The table of driver APIs, made from the list in CMakeLists.txt. */
#ifndef POOLPROOF_DRIVERS_APIS_H
#define POOLPROOF_DRIVERS_APIS_H

#include "driver_api_count.h" /* PP_DRIVER_APIS */
#include "drivers/descriptor.h"

/* Ends with null. */
extern const pp_driver_api *const pp_driver_apis[PP_DRIVER_APIS + 1];

/* Returns null if there is none, or `name` is null. */
const pp_driver_api *pp_driver_api_named(const char *name);

#endif
