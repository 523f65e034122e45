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
    bool generated;
} pp_script_case;

struct pp_trial;

/* Gives a case a body of its own for each trial, in place of the scenario's `run`. */
typedef struct pp_generator {
    /* Runs all of the case's trials. `L` holds what pp_declared_case pushed. */
    void (*search)(lua_State *L, struct pp_trial *trial, const char *path);
    lua_CFunction body; /* runs in a state that has not loaded the file */
} pp_generator;

/* Lives as long as its state. */
typedef struct pp_scenario {
    pp_script_case description; /* with no parameters in its name */
    size_t first_case, case_count;
    unsigned sweeps;
    bool explore;
    uint64_t schedules;
    const pp_generator *generator; /* or null */
} pp_scenario;

/* pp.scenario is an error in a state except between these two. */
void pp_declarations_open(lua_State *L);

/* Returns the number of cases declared. */
size_t pp_declarations_close(lua_State *L);

/* While muted, declarations have no effect. Returns the earlier setting. */
bool pp_declarations_mute(lua_State *L, bool muted);

int pp_declare_scenario(lua_State *L);

/* The same, with the name and the fields at the bottom of the stack. A generated case does not take
 * on the needs of the clauses that it covers: its programs leave out what the backend lacks. */
void pp_declare(lua_State *L, const pp_generator *generator);

/* Pushes the `run` function, the parameters and the name of case `index`; returns its scenario. */
const pp_scenario *pp_declared_case(lua_State *L, size_t index);

#endif
