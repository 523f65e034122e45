/* A model as a running program sees it. Its operations are packed once, and each Lua state keeps
 * one copy, so a step that crosses threads does not take the whole model along. It also knows which
 * operations are in progress, and so which clause a crash or a hang breaks. */
#ifndef POOLPROOF_MODEL_PERFORMANCE_H
#define POOLPROOF_MODEL_PERFORMANCE_H

#include "lua/handle.h"
#include "trial/outcome.h"

/* Members of the module "native": see native.lua. */
extern const luaL_Reg pp_performance_functions[];

/* Unpacks the model, which is a handle from `freeze`, into `count` spare states. */
void pp_performance_warm(pp_handle *model, unsigned count);

/* Has this process count what it reaches in `goals`, by slot, or with null not count. */
void pp_performance_count(pp_goal *goals);

/* Has a failure in this process write whether t:charge gave it its clause. */
void pp_performance_note_charges(bool *charged);

#endif
