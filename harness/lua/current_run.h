/* The case that this process is running. */
#ifndef POOLPROOF_LUA_CURRENT_RUN_H
#define POOLPROOF_LUA_CURRENT_RUN_H

#include "drivers/apis.h"
#include "trial/case.h"

typedef struct pp_script_settings {
    const char *suite; /* the shipped scenarios' folder, for require("lib...") */
    const char
        *corpus; /* the folder of generated programs to start from and add to; may be empty */
    uint64_t seed;
    pp_profile profile;
    bool system_driver;
    bool no_shrink, no_sweep;
    /* Starts the case again in a process that has yet to load the backend, or returns. */
    void (*start_afresh)(void);
} pp_script_settings;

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

/* Seconds on the clock that scenarios measure and wait by. It leaves out the time for which the run
 * was suspended, and is virtual under a schedule. */
double pp_run_now(void);

#endif
