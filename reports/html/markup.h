/* Writes HTML so that text cannot become markup. */
#ifndef POOLPROOF_REPORTS_HTML_MARKUP_H
#define POOLPROOF_REPORTS_HTML_MARKUP_H

#include <jansson.h>
#include <stdio.h>

/* Like fprintf with only %s, %zu and %.1f, but each %s is escaped, as text or as a quoted
 * attribute. So the format is the only source of markup. */
void pp_html(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Writes `value` so that it is safe inside a script element. Takes the reference. */
void pp_html_json(FILE *stream, json_t *value);

#endif
