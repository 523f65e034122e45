/* What cases run against: the backend, the driver, the profile and the seed. A replay token holds
 * all of it. Functions that return false or null have said why on standard error. */
#ifndef POOLPROOF_RUNNER_SETUP_H
#define POOLPROOF_RUNNER_SETUP_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Strings from the command line, borrowed. */
typedef struct pp_words {
    const char **items;
    size_t count;
} pp_words;

void pp_words_add(pp_words *words, const char *word);

typedef struct pp_setup {
    /* With PP_FLAG_CHECK these two are the name that ids begin with, and the checker's options. */
    const char *backend; /* a name or a file, as given */
    pp_words options;    /* each KEY=VALUE */
    unsigned flags;      /* PP_FLAG_... */
    uint64_t seed;
    double timeout; /* 0: as each scenario says */
    unsigned jobs;
    const char *corpus; /* a folder of generated programs, or null */
    char *backend_path; /* set by pp_setup_prepare */
    json_t *code;       /* null, or gathers what the workers load: see runner/code_hashes.h */
} pp_setup;

/* Whether the cases are the user's own tests, and not scenarios. */
bool pp_setup_checks(const pp_setup *setup);

/* The program that runs them. */
const char *pp_setup_worker(const pp_setup *setup);

/* Reads the contract, which planning needs. */
bool pp_setup_load_contract(void);

/* Chooses the driver for all later workers. Call it at most once. */
bool pp_setup_choose_driver(const pp_setup *setup);

/* Chooses the driver, and finds the backend's plug-in. */
bool pp_setup_prepare(pp_setup *setup);
void pp_setup_free(pp_setup *setup);

/* Seconds for each trial of a case whose scenario asks for `own`, or 0 if it does not say. */
double pp_setup_case_timeout(const pp_setup *setup, double own);

/* Seconds for loading a scenario file or a backend. */
double pp_setup_load_timeout(const pp_setup *setup);

/* Returns a worker's arguments, ending with null, as one block that the caller frees. `debug` is
 * null, or the three PP_WORKER_DEBUG arguments, which the block borrows. */
char **pp_setup_worker_arguments(const pp_setup *setup, const char *const *debug);

#endif
