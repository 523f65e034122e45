/* A finding's `replay`: the fault point, then '-' and the schedule's token if there is one. The
 * point is a kind's letter, its number, and 'o' for once or 'p' for persistent, as in "m12o"; or
 * "x" for none. */
#ifndef POOLPROOF_TRIAL_FAULT_TOKEN_H
#define POOLPROOF_TRIAL_FAULT_TOKEN_H

#include "trial/trial.h"

/* Names `fault` in the message of a trial's finding, and in front of the schedule in its `replay`.
 */
void pp_token_stamp(pp_finding *finding, pp_fault_point fault);

/* Returns false if `token` is malformed. `*schedule` points into it, or is null. */
bool pp_token_parse(const char *token, pp_fault_point *fault, const char **schedule);

/* Says in the finding, and before its schedule's token if it has one, that the trial was warm. */
void pp_token_mark_warm(pp_finding *finding);

#endif
