/* A worker has loaded the backend before any case begins. A case that must come first, as to give
 * it another affinity mask, replaces its process with a new worker that runs only that case. */
#ifndef POOLPROOF_WORKER_AFRESH_H
#define POOLPROOF_WORKER_AFRESH_H

#include "trial/case.h"

/* Notes the worker's arguments, which must last. */
void pp_afresh_prepare(char **argv);

/* Lets this process, and none that it forks, start its case again. `outcome` is the descriptor of
 * the case's pp_outcome, or -1 under a debugger. `file` must last. */
void pp_afresh_allow(const char *file, size_t index, const pp_case_plan *plan, int outcome);

/* Returns only if that is not allowed, or fails. */
void pp_afresh_start(void);

#endif
