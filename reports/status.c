#include "reports/status.h"

#include <string.h>

static const struct {
    const char *name;
    pp_tally tally, strict_tally;
} statuses[PP_CASE_STATUS_COUNT] = {
    [PP_CASE_PASS] = {"pass", PP_TALLY_PASSED, PP_TALLY_PASSED},
    [PP_CASE_WARN] = {"warn", PP_TALLY_PASSED, PP_TALLY_FAILURE},
    [PP_CASE_INCONCLUSIVE] = {"inconclusive", PP_TALLY_SKIPPED, PP_TALLY_FAILURE},
    [PP_CASE_FAIL] = {"fail", PP_TALLY_FAILURE, PP_TALLY_FAILURE},
    [PP_CASE_CRASH] = {"crash", PP_TALLY_ERROR, PP_TALLY_ERROR},
    [PP_CASE_TIMEOUT] = {"timeout", PP_TALLY_ERROR, PP_TALLY_ERROR},
    [PP_CASE_ERROR] = {"error", PP_TALLY_ERROR, PP_TALLY_ERROR},
    [PP_CASE_NOT_RUN] = {"not-run", PP_TALLY_ERROR, PP_TALLY_ERROR},
    [PP_CASE_SKIP] = {"skip", PP_TALLY_SKIPPED, PP_TALLY_SKIPPED},
    [PP_CASE_EXPECTED_FAIL] = {"expected-fail", PP_TALLY_SKIPPED, PP_TALLY_SKIPPED},
    [PP_CASE_UNEXPECTED_PASS] = {"unexpected-pass", PP_TALLY_FAILURE, PP_TALLY_FAILURE},
};

const char *pp_case_status_name(pp_case_status status) {
    return statuses[status].name;
}

bool pp_case_status_parse(const char *name, pp_case_status *status) {
    for (pp_case_status each = 0; each < PP_CASE_STATUS_COUNT; each++) {
        if (strcmp(name, statuses[each].name) == 0) {
            *status = each;
            return true;
        }
    }
    return false;
}

pp_tally pp_case_status_tally(pp_case_status status, bool strict) {
    return strict ? statuses[status].strict_tally : statuses[status].tally;
}

bool pp_case_status_is_red(pp_case_status status, bool strict) {
    return pp_case_status_tally(status, strict) >= PP_TALLY_FAILURE;
}
