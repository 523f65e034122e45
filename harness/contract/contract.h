/* The contract's clauses, read from the data files in scenarios/contract/. Needs neither the probe
 * nor a backend. */
#ifndef POOLPROOF_CONTRACT_CONTRACT_H
#define POOLPROOF_CONTRACT_CONTRACT_H

#include <stdbool.h>
#include <stddef.h>

typedef struct pp_clause {
    const char *id;
    const char *component; /* its file's name, such as "thread_pool" */
    const char *text;
    bool must;                /* false for SHOULD */
    const char *const *needs; /* capabilities without which it does not apply; ends with null */
    /* Addresses of public bug reports that it guards against; ends with null. */
    const char *const *reports;
} pp_clause;

/* Reads `suite`/contract/, once for the process. Returns null, or what is wrong. */
const char *pp_contract_load(const char *suite);

/* Returns the clauses in the order that they are documented in. */
const pp_clause *pp_contract_clauses(size_t *count);

/* Returns null for an unknown id. */
const pp_clause *pp_contract_find(const char *id);

#endif
