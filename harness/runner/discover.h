/* Finds scenario files, and gives each the stem that its cases' ids begin with. */
#ifndef POOLPROOF_RUNNER_DISCOVER_H
#define POOLPROOF_RUNNER_DISCOVER_H

#include "runner/setup.h"

typedef struct pp_source {
    char *path;        /* absolute */
    size_t stem_start; /* the stem is the rest of the path from here, less ".lua" */
    bool shipped;
    bool named; /* on the command line, rather than found in a folder */
} pp_source;

typedef struct pp_sources {
    pp_source *items; /* in the order of their stems */
    size_t count;
} pp_sources;

/* With no paths, finds the shipped suite. Returns false, having said why, if a path cannot be read.
 * Free the sources either way. */
bool pp_discover(pp_sources *sources, pp_words paths);

/* Adds their folders' own clauses to the contract. Returns false, having said why, if any is wrong.
 */
bool pp_sources_read_clauses(const pp_sources *sources);

void pp_sources_free(pp_sources *sources);

/* Returns the printable stem, which the caller frees. */
char *pp_source_stem(const pp_source *source);

/* Whether another of the sources mentions this one in a `require`. */
bool pp_source_is_required(const pp_sources *sources, const pp_source *module);

#endif
