/* The part of the page that lists each run's faults. */
#ifndef POOLPROOF_REPORTS_HTML_FAULTS_H
#define POOLPROOF_REPORTS_HTML_FAULTS_H

#include "reports/record.h"

void pp_html_faults(FILE *stream, const pp_record *record);

#endif
