/* Runs generated programs, each in a trial's process, for search.lua, which stays in the case's own
 * process and decides what to run next. */
#ifndef POOLPROOF_MODEL_PROGRAM_TRIALS_H
#define POOLPROOF_MODEL_PROGRAM_TRIALS_H

#include "lua/declaration.h"

/* Calls the scenario's `run` with a pp.Trials (see native.lua) in place of `t`. */
extern const pp_generator pp_program_generator;

#endif
