/* What a scenario makes through t:driver(): streams, green contexts, commands and holds. */
#ifndef POOLPROOF_DRIVERS_LUA_DRIVER_OBJECTS_H
#define POOLPROOF_DRIVERS_LUA_DRIVER_OBJECTS_H

#include "drivers/lua/face.h"

/* Returns the native handle of the open user stream or green context at `index`; 0 if the value is
 * something else. */
uintptr_t pp_driver_user_stream(lua_State *L, int index);
uintptr_t pp_driver_green_context(lua_State *L, int index);

/* Pushes a hold whose closing calls `release` with `gate`, which the caller may set afterwards
 * through the returned pointer. */
void **pp_driver_push_hold(lua_State *L, void (*release)(void *gate));

/* What a scenario has done that takes a backend's streams with it. */
typedef enum pp_driver_loss {
    PP_LOSS_NONE,
    PP_LOSS_GREEN_CONTEXT,
    PP_LOSS_RESET
} pp_driver_loss;

/* The greatest loss in this process's earlier runs of the body; none once this run has had one. */
pp_driver_loss pp_driver_earlier_loss(void);
void pp_driver_objects_end_run(void);

/* Methods of the driver. */
int pp_driver_new_stream(lua_State *L);
int pp_driver_new_green_context(lua_State *L);
int pp_driver_launch(lua_State *L);
int pp_driver_hold(lua_State *L);
int pp_driver_synchronize(lua_State *L);
int pp_driver_reset(lua_State *L);

#endif
