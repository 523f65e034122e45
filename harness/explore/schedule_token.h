/* A schedule as text: its script if that is short, and otherwise the recipe that made it. */
#ifndef POOLPROOF_EXPLORE_SCHEDULE_TOKEN_H
#define POOLPROOF_EXPLORE_SCHEDULE_TOKEN_H

#include "explore/explore.h"
#include "probe/scheduler/shared_schedule.h"

/* Writes the shorter of the two forms. `recipe` must lead to the same failure as `script`, and each
 * comes with the fingerprint of its run. Either may be null. Returns false if neither fits. */
bool pp_token_write(char token[PP_SCHEDULE_TOKEN_SIZE], pp_checks checks, const pp_script *script,
                    uint64_t script_fingerprint, const pp_recipe *recipe,
                    uint64_t recipe_fingerprint);

/* Fills in the schedule's recipe and script. Returns false if `token` is malformed. */
bool pp_token_read(const char *token, pp_schedule *schedule, uint32_t *fingerprint);

#endif
