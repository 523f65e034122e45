/* A finding as reports hold and show it. For one thread at a time. */
#ifndef POOLPROOF_REPORTS_FINDING_H
#define POOLPROOF_REPORTS_FINDING_H

#include "probe/finding.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* Returns PP_FINDING_NONE for an unknown name. */
pp_finding_kind pp_finding_kind_parse(const char *name);

/* Whether a journal record of a finding is a failure of the code under test. */
bool pp_finding_blames_backend(const json_t *finding);

/* Whether it is undefined behaviour, which no reading of SHOULD allows. */
bool pp_finding_is_undefined(const json_t *finding);

/* Whether it leaves its case without a verdict on the code under test. */
bool pp_finding_is_undecided(const json_t *finding);

/* The clause of the check that noticed it, which need not be the one that it is charged to. */
const char *pp_finding_noticed_under(const json_t *finding);

/* Each asks for the same kind and clause. */
typedef enum pp_likeness {
    PP_ALIKE_IN_FAULT,
    PP_ALIKE_IN_FUNCTION, /* of a crash, leak or violation: this holds across builds */
    PP_ALIKE_IN_LINE,     /* of that function and of the scenario, and in fault */
} pp_likeness;

/* Whether the array `findings` has one like `finding`. */
bool pp_findings_hold_like(const json_t *findings, const json_t *finding, pp_likeness likeness);

/* The fields of a generated case's result that count, by name, what its programs got to. Ends with
 * null. */
extern const char *const pp_result_goal_lists[];

/* Whether a result had less than its scenario asked for. */
bool pp_result_was_cut(const json_t *result);

/* How many of a journal result's runs were not skipped. Its failure rate is of these. */
uint64_t pp_result_judged_runs(const json_t *result);

/* Returns a new journal record of `finding`, with its stacks symbolised and without the harness's
 * own frames. It is safe on a finding that a dying process left torn or overwritten. */
json_t *pp_finding_to_json(const pp_finding *finding);

/* Prints a journal record of a finding, each line indented by two spaces: its clause, message,
 * notes with their stacks, location and replay command, as far as it has them. `clauses` maps ids
 * to the journal's clause records, and may be null. */
void pp_finding_print_json(FILE *stream, const json_t *finding, const json_t *clauses);

/* Both steps at once. The finding's `replay` is left to the caller. */
void pp_finding_print(FILE *stream, const pp_finding *finding);

#endif
