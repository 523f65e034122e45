/* Turns a failing schedule into a short one that fails in the same way. */
#ifndef POOLPROOF_EXPLORE_SHRINK_H
#define POOLPROOF_EXPLORE_SHRINK_H

#include "explore/portfolio.h"
#include "explore/search.h"

/* Takes the search just after a run that failed. Leaves in its finding the failure of the shortest
 * schedule found, with stacks for its switches and with its token. */
void pp_shrink(pp_search *search, pp_portfolio *portfolio);

#endif
