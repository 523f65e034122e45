/* Tells a failure of the program from one that the scheduler's own handling of time brought on. */
#ifndef POOLPROOF_EXPLORE_FAIRNESS_H
#define POOLPROOF_EXPLORE_FAIRNESS_H

#include "explore/search.h"

/* Takes the search just after a run, and may make more. Leaves in it, and returns, what counts: a
 * failure together with its recipe and script, a pass, or INCONCLUSIVE with the failure in its
 * message. With `only_schedule`, no other schedule and no plain run is tried. */
pp_finding_kind pp_judge_fairly(pp_search *search, bool only_schedule);

/* Runs the schedule that has been set up, and judges it. */
pp_finding_kind pp_run_fairly(pp_search *search);

#endif
