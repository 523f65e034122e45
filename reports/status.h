/* A case's status, and the one table that says how every report counts it. */
#ifndef POOLPROOF_REPORTS_STATUS_H
#define POOLPROOF_REPORTS_STATUS_H

#include <stdbool.h>

typedef enum pp_exit_code {
    PP_EXIT_OK = 0,
    PP_EXIT_FAILED = 1,
    PP_EXIT_USAGE = 2,      /* or set-up, or no case ran */
    PP_EXIT_INCOMPLETE = 3, /* or undecided */
} pp_exit_code;

typedef enum pp_case_status {
    PP_CASE_PASS,
    PP_CASE_WARN,
    PP_CASE_INCONCLUSIVE,
    PP_CASE_FAIL,
    PP_CASE_CRASH,
    PP_CASE_TIMEOUT,
    PP_CASE_ERROR,
    PP_CASE_NOT_RUN,
    PP_CASE_SKIP,
    PP_CASE_EXPECTED_FAIL,
    PP_CASE_UNEXPECTED_PASS,
    PP_CASE_STATUS_COUNT,
} pp_case_status;

/* JUnit's four outcomes. The console's "failed" is the last two together. */
typedef enum pp_tally {
    PP_TALLY_PASSED,
    PP_TALLY_SKIPPED,
    PP_TALLY_FAILURE,
    PP_TALLY_ERROR,
    PP_TALLY_COUNT,
} pp_tally;

const char *pp_case_status_name(pp_case_status status);

/* Returns false for a name that is no status. */
bool pp_case_status_parse(const char *name, pp_case_status *status);

pp_tally pp_case_status_tally(pp_case_status status, bool strict);
bool pp_case_status_is_red(pp_case_status status, bool strict);

#endif
