/* A fixed order for a table's keys. Lua's own depends on addresses and the time, which would give a
 * replay another order than the run that failed. */
#ifndef POOLPROOF_LUA_KEY_ORDER_H
#define POOLPROOF_LUA_KEY_ORDER_H

#include <lua.h>

/* Pushes an array of the keys of the table at `index`, and returns its length. Numbers come first,
 * then strings, then the rest; objects in the order that they were made. */
lua_Integer pp_key_order_push_keys(lua_State *L, int index);

/* Makes `pairs` and `next` follow that order. */
void pp_key_order_install(lua_State *L);

#endif
