/* A scenario file, loaded: the cases that it declares, and the way to run one. */
#ifndef POOLPROOF_LUA_SCRIPT_H
#define POOLPROOF_LUA_SCRIPT_H

#include "lua/current_run.h"
#include "lua/declaration.h"

#include <stddef.h>

typedef struct pp_script pp_script;

/* Does part of the next pp_script_load now, once for all the processes that fork from this one. */
void pp_script_prepare(void);

/* Runs the file's top level, which may do anything, so call it only in a process that is watched.
 * The contract must be loaded; a backend need not be. Returns null and sets `*error`, which the
 * caller frees, if the file is broken or declares no scenario. */
pp_script *pp_script_load(const char *path, const pp_script_settings *settings, char **error);
void pp_script_free(pp_script *script);

size_t pp_script_case_count(const pp_script *script);

/* The description is valid until the next call for this script. */
pp_script_case pp_script_describe(pp_script *script, size_t index);

/* Runs a case through pp_case_run, and so ends the process. pp_loader_load must have succeeded. The
 * caller fills the plan's seed, timeout, no_scheduler, replay and trap; this fills the rest. A
 * capability that the backend lacks gives PP_FINDING_SKIP. */
_Noreturn void pp_script_run(pp_script *script, size_t index, pp_case_plan plan,
                             pp_outcome *outcome);

#endif
