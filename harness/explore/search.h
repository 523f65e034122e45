/* What exploring, shrinking and replaying share: running the schedule that has been set up. */
#ifndef POOLPROOF_EXPLORE_SEARCH_H
#define POOLPROOF_EXPLORE_SEARCH_H

#include "explore/explore.h"
#include "probe/scheduler/shared_schedule.h"

typedef struct pp_search {
    const pp_exploration *exploration;
    pp_schedule *schedule;
    pp_finding *finding;
    bool abandoned;                             /* a trial gave up, so no more are run */
    bool patient;                               /* hurrying time has made this program fail */
    double seconds;                             /* that the latest run took */
    bool alarmed;                               /* a real timer came due in it */
    double shortest_pass, longest_alarmed_pass; /* in seconds */
} pp_search;

/* Returns false, with an inconclusive finding, if there is no memory. */
bool pp_search_open(pp_search *search, const pp_exploration *exploration);
void pp_search_close(pp_search *search);

/* Runs a trial and returns the kind of its finding; NONE once the search is abandoned. */
pp_finding_kind pp_search_run(pp_search *search);

/* Replaces the finding with one that has no notes and no token. */
void pp_search_conclude(pp_search *search, pp_finding_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds a note to the finding, in place of the last if it is full. */
void pp_search_remark(pp_search *search, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Notes that the finding's failure has not recurred. */
void pp_search_remark_not_again(pp_search *search);

void pp_search_clear_finding(pp_finding *finding);

#endif
