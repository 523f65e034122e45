/* A parcel carries Lua values from one state to others. Tables and functions are copied, with their
 * cycles, metatables and shared upvalues; handles are shared. A coroutine, an open file or the like
 * arrives as a stand-in that raises an error when it is used. */
#ifndef POOLPROOF_LUA_PARCEL_H
#define POOLPROOF_LUA_PARCEL_H

#include <lua.h>

/* Starts as zeros. Once packed, any number of threads may unpack it at once. */
typedef struct pp_parcel {
    char *bytes;
    size_t length, capacity;
    int count, objects;
} pp_parcel;

/* Packs `count` values, from `first` up. The parcel must be freed even if this raises an error. */
void pp_parcel_pack(lua_State *L, int first, int count, pp_parcel *parcel);

/* Pushes an array of all the tables and functions that it makes, then the values. Returns how many
 * values there are. */
int pp_parcel_unpack(lua_State *L, const pp_parcel *parcel);

void pp_parcel_free(pp_parcel *parcel);

#endif
