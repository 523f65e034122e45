/* A baseline: the failures that are known of a backend, in a file that people edit. Each line is
 *
 *     [sometimes] KIND[,KIND...] CLAUSE PATTERN [# REASON]
 *     fault NAME [# REASON]
 *
 * Functions that return false have said why on standard error. */
#ifndef POOLPROOF_RUNNER_BASELINE_H
#define POOLPROOF_RUNNER_BASELINE_H

#include "probe/finding.h"
#include "reports/record.h"
#include "runner/plan.h"

/* A comment that begins so names the file's format. A file without one is in format 1. */
#define PP_BASELINE_MARK "Poolproof baseline, format "

enum {
    PP_BASELINE_FORMAT = 1
};

/* A line of the file. One that is blank or a comment has neither pattern nor fault. */
typedef struct pp_baseline_entry {
    size_t line;
    char *text;
    char *words;        /* a copy of the text, that the next four point into */
    const char *clause; /* a glob; "-" for a failure that is charged to none */
    const char *pattern;
    const char *fault; /* a glob, for an entry that accepts a fault in any case */
    const char *reason;
    unsigned kinds; /* a bit for each pp_finding_kind */
    bool sometimes; /* it depends on the schedule, so the case may pass */
} pp_baseline_entry;

typedef struct pp_baseline {
    const char *path;
    pp_baseline_entry *entries;
    size_t count;
    /* Arrays of indices into `entries`, so that a long file does not cost its length for each case:
     */
    json_t *exact; /* by pattern, for those without a wildcard */
    json_t *globs;
    json_t *faults;
} pp_baseline;

/* The contract must be loaded. Free the baseline either way. */
bool pp_baseline_read(pp_baseline *baseline, const char *path, bool may_be_missing);
void pp_baseline_free(pp_baseline *baseline);

/* Returns the next entry whose pattern matches `id`, or null. `*cursor` starts as 0. */
const pp_baseline_entry *pp_baseline_next(const pp_baseline *baseline, const char *id,
                                          size_t *cursor);

/* Whether the entry is about this kind and clause of finding, whatever its case. One that is
 * inconclusive breaks no clause, and so fits any. One that is charged to the call that met a fault
 * also fits the clause of the check that noticed it. */
bool pp_baseline_entry_fits(const pp_baseline_entry *entry, const json_t *finding);

/* Returns an entry that accepts the fault of this finding of `result`, or null. None does if the
 * result left findings out, since those may be of other faults. */
const pp_baseline_entry *pp_baseline_accepts(const pp_baseline *baseline, const json_t *result,
                                             const json_t *finding);

/* Returns an entry of either form that expects this finding of `result`, or null. */
const pp_baseline_entry *pp_baseline_expects(const pp_baseline *baseline, const json_t *result,
                                             const json_t *finding);

/* Returns an entry by which the case `id` must fail, or null. */
const pp_baseline_entry *pp_baseline_demands(const pp_baseline *baseline, const char *id);

/* Returns a new array that quotes each entry which matches no case that the plan's files declare.
 */
json_t *pp_baseline_unmatched(const pp_baseline *baseline, const pp_plan *plan);

/* How a baseline spells the kind of a finding. */
const char *pp_baseline_kind_word(const json_t *finding);

/* Rewrites the baseline's file to say what the record's run found. Comments, reasons and entries
 * about cases that gave no answer stay as they are. */
bool pp_baseline_update(const pp_baseline *baseline, const pp_plan *plan, const pp_record *record);

#endif
