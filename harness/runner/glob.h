/* Patterns for case ids. `*` stands for any text and `?` for any one character. All else stands for
 * itself, brackets included, so that an id always matches itself. */
#ifndef POOLPROOF_RUNNER_GLOB_H
#define POOLPROOF_RUNNER_GLOB_H

#include <stdbool.h>

bool pp_glob_matches(const char *pattern, const char *id);

#endif
