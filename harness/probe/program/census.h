/* Counts what each stack has alive, for the checker to compare between runs. */
#ifndef POOLPROOF_PROBE_PROGRAM_CENSUS_H
#define POOLPROOF_PROBE_PROGRAM_CENSUS_H

#include "probe/program/link.h"

/* Adds this process's counts to the link. If it has any of the errand's suspects, it first gives
 * threads time to end, and afterwards ends with a finding that holds the suspects' stacks. */
void pp_census_take(pp_link *link);

#endif
