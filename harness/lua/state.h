/* Lua states for scenarios. One thread uses a state at a time, and states share nothing. */
#ifndef POOLPROOF_LUA_STATE_H
#define POOLPROOF_LUA_STATE_H

#include <lua.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    PP_STATE_MEMORY_MIB = 512
};

/* Opens the standard library, and has `furnish` add the module `poolproof` and whatever else counts
 * as standard from then on. Returns null without memory. */
lua_State *pp_state_new(lua_CFunction furnish);
void pp_state_free(lua_State *L);

/* Puts the next garbage collection far off. One writes to every object, so in a forked process it
 * copies every page of the state. */
void pp_state_rest(lua_State *L);

/* Keeps the state's memory the harness's, even where it is used on the backend's account. */
void pp_state_keep_off_account(lua_State *L);

/* Restarts math.random, and the sequence that pp_state_derive_seed gives. */
void pp_state_seed(lua_State *L, uint64_t seed, uint64_t stream);

/* Returns a seed for work that this state hands on, whatever other threads are doing. */
uint64_t pp_state_derive_seed(lua_State *L);

/* Numbers a table, Lua function or coroutine in the order that its state made them. */
uint64_t pp_state_birth(lua_State *L, int index);

/* Every state has its own standard tables, files and C closures, under the same numbers. Returns
 * the number of the value at `index`, or 0 if it is not one of them. */
int pp_state_builtin(lua_State *L, int index);
void pp_state_push_builtin(lua_State *L, int number);

/* Returns the name of a standard table, such as `string`, that is no longer as it was made; or
 * null. */
const char *pp_state_changed_library(lua_State *L);

/* Pushes the globals as they were before any scenario ran. */
void pp_state_push_standard_globals(lua_State *L);

/* Pushes the metatable that gives a copy of a scenario's globals the standard ones too. */
void pp_state_push_globals_metatable(lua_State *L);

#endif
