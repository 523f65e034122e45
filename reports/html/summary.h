/* The parts of the page that sum up whole runs, with a column for each. */
#ifndef POOLPROOF_REPORTS_HTML_SUMMARY_H
#define POOLPROOF_REPORTS_HTML_SUMMARY_H

#include "reports/record.h"

/* "Passed", "Failed", "Incomplete" or "Nothing ran", as the exit code has it. */
const char *pp_html_outcome(const pp_record *record);

void pp_html_verdict(FILE *stream, const pp_record *record);
void pp_html_clauses(FILE *stream, const pp_record *record);
void pp_html_untested(FILE *stream, const pp_record *record);
void pp_html_unmatched(FILE *stream, const pp_record *record);
void pp_html_settings(FILE *stream, const pp_record *record);

#endif
