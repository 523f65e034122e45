/* Stream capture through t:driver(): methods of the driver. */
#ifndef POOLPROOF_DRIVERS_LUA_DRIVER_CAPTURE_H
#define POOLPROOF_DRIVERS_LUA_DRIVER_CAPTURE_H

#include "drivers/lua/face.h"

int pp_driver_capture(lua_State *L);
int pp_driver_capture_mode(lua_State *L);

#endif
