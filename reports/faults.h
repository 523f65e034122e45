/* A run's failures, grouped by their cause. */
#ifndef POOLPROOF_REPORTS_FAULTS_H
#define POOLPROOF_REPORTS_FAULTS_H

#include "reports/record.h"

/* Returns a new array of the run's faults, the most pressing first. Each has:
 *
 *     name      as a baseline writes it, which may end in a wildcard
 *     state     "failing", "warning" or "expected", by the gravest of its findings
 *     new       the record's comparison says so
 *     clauses   those that it breaks
 *     places    in the library, described; the simplest case's is first
 *     cases     the ids of those that show it
 *     simplest  one of those ids
 *     finding   its finding there */
json_t *pp_faults_group(const pp_record *record, const pp_record_run *run);

/* Returns a new array of the names of the faults that the run shows and `other_run`, which may be
 * null, does not. With `only_retested`, just those whose cases it ran to an answer. */
json_t *pp_faults_only_in(const pp_record *record, const pp_record_run *run, const pp_record *other,
                          const pp_record_run *other_run, bool only_retested);

/* Returns a new array of the names that the record's comparison lists for the run with `change`. */
json_t *pp_faults_changed(const pp_record *record, const pp_record_run *run, const char *change);

/* Returns a new array of the baseline's faults that a whole run did not meet. */
json_t *pp_faults_accepted_in_vain(const pp_record *record, const pp_record_run *run);

/* Returns "3 faults, 1 new", or the like, which the caller frees. */
char *pp_faults_headline(const pp_record *record, const json_t *faults);

/* Returns what went wrong in a fault's simplest case, in one line, which the caller frees. */
char *pp_faults_symptom(const json_t *fault);

/* Returns the clauses that a fault breaks, with their levels, which the caller frees. */
char *pp_faults_clauses(const json_t *fault, const pp_record_run *run);

#endif
