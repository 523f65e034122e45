#ifndef POOLPROOF_REPORTS_HTML_RESULT_H
#define POOLPROOF_REPORTS_HTML_RESULT_H

#include "reports/record.h"

void pp_html_finding(FILE *stream, const json_t *finding, const json_t *clauses);

/* Writes all that is known of one result: its findings with their clauses, stacks, schedules and
 * replay commands, its plots, and the end of its output. */
void pp_html_result(FILE *stream, const json_t *result, const json_t *clauses);

#endif
