/* The code that a run has loaded: libraries, Lua modules and Poolproof's own parts. It is kept as a
 * JSON object from each file's path to its hash. */
#ifndef POOLPROOF_RUNNER_CODE_HASHES_H
#define POOLPROOF_RUNNER_CODE_HASHES_H

#include "trial/outcome.h"

#include <jansson.h>

/* Adds the file, unless it is there already or is gone. */
void pp_code_add(json_t *code, const char *path);

/* Adds the files that a worker's task loaded. */
void pp_code_add_loaded(json_t *code, const pp_outcome *outcome);

/* Whether the file no longer has that hash. */
bool pp_code_has_changed(const char *path, const json_t *hash);

/* Returns a new string that stands for all the bytes of a file of text, or for the code and data of
 * a library; or null if it cannot be read. */
json_t *pp_code_hash(const char *path);

#endif
