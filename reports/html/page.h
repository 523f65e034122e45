/* report.html: one file that needs no network. All but the list of every case is plain markup, so
 * it still reads where scripts are blocked, as Jenkins blocks them. */
#ifndef POOLPROOF_REPORTS_HTML_PAGE_H
#define POOLPROOF_REPORTS_HTML_PAGE_H

#include "reports/record.h"

/* Returns false if writing failed. */
bool pp_html_write(FILE *stream, const pp_record *record);

#endif
