/* The contract's clauses, read from the data files in scenarios/contract/, and those that a folder
 * of scenarios declares for itself. Needs neither the probe nor a backend. */
#ifndef POOLPROOF_CONTRACT_CONTRACT_H
#define POOLPROOF_CONTRACT_CONTRACT_H

#include <stdbool.h>
#include <stddef.h>

#define PP_OWN_CLAUSES_FILE "own_clauses.lua"

typedef struct pp_clause {
    const char *id;
    const char *component; /* such as "thread_pool"; of a folder's own, its id's prefix */
    const char *file;      /* the real path of a folder's own; otherwise null */
    const char *text;
    bool must;                /* false for SHOULD */
    const char *const *needs; /* capabilities without which it does not apply; ends with null */
    /* Addresses of public bug reports that it guards against; ends with null. */
    const char *const *reports;
} pp_clause;

/* Reads `suite`/contract/, once for the process. Returns null, or what is wrong. */
const char *pp_contract_load(const char *suite);

/* Adds the clauses in each PP_OWN_CLAUSES_FILE that lies beside the scenario file `path`, or above
 * it. Returns null, or what is wrong. */
const char *pp_contract_include(const char *path);

/* Drops all that were added so. */
void pp_contract_forget_own(void);

/* Returns the clauses in the order that they are documented in. */
const pp_clause *pp_contract_clauses(size_t *count);

/* Returns null for an unknown id. */
const pp_clause *pp_contract_find(const char *id);

#endif
