/* What has changed between two records. */
#ifndef POOLPROOF_REPORTS_COMPARE_H
#define POOLPROOF_REPORTS_COMPARE_H

#include "reports/record.h"

/* Returns a new "comparison" record, for the end of `record`'s journal. */
json_t *pp_compare(const pp_record *record, const pp_record *earlier);

#endif
