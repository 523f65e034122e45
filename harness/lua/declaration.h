/* pp.scenario: checks what a file declares, and numbers its cases without expanding them. */
#ifndef POOLPROOF_LUA_DECLARATION_H
#define POOLPROOF_LUA_DECLARATION_H

#include <lua.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    PP_CASES_IN_FILE = 1000000
};

typedef struct pp_script_case {
    /* "name[key=value,...]": the id less its file. Any bytes, NUL and invalid UTF-8 included. */
    const char *name;
    size_t name_length;
    int line;
    const char *const *covers, *const *tags, *const *needs; /* each ends with null */
    double timeout;                                         /* 0 if the scenario gives none */
} pp_script_case;

/* Lives as long as its state. */
typedef struct pp_scenario {
    pp_script_case description; /* with no parameters in its name */
    size_t first_case, case_count;
    unsigned sweeps;
    bool explore;
    uint64_t schedules;
} pp_scenario;

/* pp.scenario is an error in a state except between these two. */
void pp_declarations_open(lua_State *L);

/* Returns the number of cases declared. */
size_t pp_declarations_close(lua_State *L);

int pp_declare_scenario(lua_State *L);

/* Pushes the `run` function, the parameters and the name of case `index`; returns its scenario. */
const pp_scenario *pp_declared_case(lua_State *L, size_t index);

#endif
