/* Runs one of the user's tests as a case: the plain run, the leak check, the fault points and the
 * schedules, between its fixtures' setup and cleanup. */
#ifndef POOLPROOF_CHECK_PHASES_H
#define POOLPROOF_CHECK_PHASES_H

#include "check/input.h"
#include "check/test.h"
#include "trial/case.h"

typedef struct pp_check {
    const pp_test *test;
    pp_input *input;   /* for a test that takes it */
    const char *owner; /* empty for none */
    /* As `poolproof explore`: only schedules, one finding, and a token of the schedule alone. */
    bool short_form;
} pp_check;

/* As pp_case_run. Of the plan it reads the fields from `seed` on. */
_Noreturn void pp_check_run(const pp_check *check, pp_case_plan plan, pp_outcome *outcome);

#endif
