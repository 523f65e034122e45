/* Tells the supervisor which files of code a worker and its cases load, so that it can tell when
 * they have changed. Thread-safe. */
#ifndef POOLPROOF_TRIAL_LOADED_FILES_H
#define POOLPROOF_TRIAL_LOADED_FILES_H

#include "trial/outcome.h"

/* Makes `outcome` the place where this process, and those that it forks, list them. */
void pp_loaded_attach(pp_outcome *outcome);

void pp_loaded_note(const char *path);

/* Notes every shared library of the process. It costs little unless one is new. */
void pp_loaded_note_libraries(void);

#endif
