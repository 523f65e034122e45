#ifndef POOLPROOF_REPORTS_HTML_PLOT_H
#define POOLPROOF_REPORTS_HTML_PLOT_H

#include <jansson.h>
#include <stdio.h>

/* Draws each of a result's series: live resources against operations. `title` may be empty. */
void pp_html_plots(FILE *stream, const json_t *result, const char *title);

#endif
