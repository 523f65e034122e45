/* The case that this process is running. */
#ifndef POOLPROOF_LUA_RUN_H
#define POOLPROOF_LUA_RUN_H

#include "drivers/apis.h"
#include "lua/script.h"

#include <lua.h>

typedef struct pp_run {
    pp_script_settings settings;
    const char *folder;       /* the scenario file's */
    const pp_driver_api *api; /* from the case's `api` parameter; null without one */
    pp_outcome *outcome;
    unsigned repetition; /* 0, unless the leak check is running the body again */
} pp_run;

/* Written only while no scenario thread runs. */
extern pp_run pp_current_run;

/* Whether this run is one of many, at a fault point or under a schedule. */
bool pp_run_controlled(void);

/* Returns the capability named at `index` as a static string, or raises an error. */
const char *pp_capability_check(lua_State *L, int index);

/* Whether the backend or the machine has the capability. */
bool pp_capability_holds(const char *capability);

/* Skips the case, naming the capability, unless it holds. */
void pp_capability_require(const char *capability);

/* Pushes `t`. */
void pp_context_push(lua_State *L);

/* Returns the clause that checks made through the `t` at `index` are charged to, or null for the
 * scenario's first. */
const char *pp_context_clause(lua_State *L, int index);

/* Returns the id of the clause named at `index`, or raises an error. */
const char *pp_clause_check(lua_State *L, int index);

#endif
