/* Gathers a case's findings into its outcome. One bug often fails many fault points, so a finding
 * like one that is kept already only adds to that one's count. */
#ifndef POOLPROOF_TRIAL_KEPT_FINDINGS_H
#define POOLPROOF_TRIAL_KEPT_FINDINGS_H

#include "trial/trial.h"

/* Starts as zeros, but for `outcome`. */
typedef struct pp_tally {
    pp_outcome *outcome;
    size_t count;
    struct {
        uint64_t signature;
        uint64_t repeats;
        pp_fault_point last;
    } kept[PP_OUTCOME_FINDINGS];
} pp_tally;

/* Adds the finding of a trial that ran at `fault`, and stamps the copy with it. Returns the copy,
 * or the earlier finding that it repeats. With `only_repeats` it is never new, if any of its kind
 * is kept. */
pp_finding *pp_tally_add(pp_tally *tally, const pp_finding *finding, pp_fault_point fault,
                         bool only_repeats);

/* Notes in each finding how often it was repeated. */
void pp_tally_close(pp_tally *tally);

#endif
