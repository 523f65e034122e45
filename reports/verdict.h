/* What a run shows of each clause and of each component. A failure counts against its clause even
 * where a baseline expects it. */
#ifndef POOLPROOF_REPORTS_VERDICT_H
#define POOLPROOF_REPORTS_VERDICT_H

#include "reports/record.h"

/* Returns a new object from each clause's id to "met", "broken", "undecided" (a case that covers it
 * gave no answer), "skipped" or "untested". */
json_t *pp_verdict_clauses(const pp_record *record, const pp_record_run *run);

/* Returns a new object from each component's name to its verdict in words. It begins with
 * "conformant", "not conformant", "not offered", "undecided" or "not tested". */
json_t *pp_verdict_components(const pp_record *record, const pp_record_run *run);

#endif
