/* Notices writes to the copies that a function took to another thread, which would be silently
 * lost. It compares them with a snapshot, because __newindex sees neither upvalues nor existing
 * keys. */
#ifndef POOLPROOF_LUA_LOST_WRITES_H
#define POOLPROOF_LUA_LOST_WRITES_H

#include <lua.h>

/* Pushes a snapshot of the array of tables and functions at `objects`. */
void pp_snapshot_take(lua_State *L, int objects);

/* Ends the case as an error if any of them differs from the snapshot at `snapshot`. The first
 * object is the function that is blamed. */
void pp_snapshot_verify(lua_State *L, int objects, int snapshot);

/* The same if a standard table, such as `string`, has changed since the state was made. */
void pp_snapshot_verify_libraries(lua_State *L, int objects);

#endif
