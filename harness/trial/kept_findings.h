/* Gathers a case's findings into its outcome. One bug often fails many fault points, so a finding
 * of the same kind and place as one that is kept only adds to that one's count. */
#ifndef POOLPROOF_TRIAL_KEPT_FINDINGS_H
#define POOLPROOF_TRIAL_KEPT_FINDINGS_H

#include "trial/trial.h"

enum {
    PP_KEPT_PLACES = 1024
};

/* Starts as zeros, but for `outcome`. */
typedef struct pp_kept_findings {
    pp_outcome *outcome;
    size_t count;
    struct pp_kept_finding {
        uint64_t place;
        uint64_t repeats;
        pp_fault_point last;
    } kept[PP_OUTCOME_FINDINGS];
    uint64_t left_out[PP_KEPT_PLACES]; /* the places of those for which there was no room */
} pp_kept_findings;

/* Adds the finding of a trial that ran at `fault`, and stamps the copy with it. Returns true
 * if it came from a check of the memory model, which the case's later schedules then leave out. */
bool pp_kept_add(pp_kept_findings *findings, const pp_finding *finding, pp_fault_point fault);

/* Whether one of the same kind and place has been added. */
bool pp_kept_has_like(const pp_kept_findings *findings, const pp_finding *finding);

/* A hash of where in the code under test the finding's first stack ends. */
uint64_t pp_finding_innermost_frame(const pp_finding *finding);

/* Notes in each finding how often it was repeated. */
void pp_kept_close(pp_kept_findings *findings);

#endif
