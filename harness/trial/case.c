#include "trial/case.h"

#include "trial/trial.h"

#include <stdio.h>
#include <stdlib.h>

void pp_case_run(const pp_case_plan *plan, pp_outcome *outcome) {
    pp_finding_attach(&outcome->findings[0]);
    pp_trial_run(&(pp_trial){.plan = plan, .deadline = &outcome->deadline});
    fflush(stdout);
    outcome->finished = 1;
    pp_finding_leave(EXIT_SUCCESS);
}
