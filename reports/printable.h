/* Scenarios and backends may name and print any bytes. Everything that enters a report goes through
 * here first, and comes out as UTF-8 that is legal in XML and harmless on a terminal: each other
 * byte is written \xNN. */
#ifndef POOLPROOF_REPORTS_PRINTABLE_H
#define POOLPROOF_REPORTS_PRINTABLE_H

#include <jansson.h>
#include <stdbool.h>

/* For output and messages: keeps newlines and tabs. The caller frees the result. */
char *pp_printable_text(const char *bytes, size_t length);

/* For ids: one line, and different bytes always give different names. The caller frees it. */
char *pp_printable_name(const char *bytes, size_t length);

/* Returns pp_printable_text of a C string as a new JSON string. */
json_t *pp_printable_json(const char *text);

/* Returns how many of the `length` bytes of printable `text` fit in `room` as whole characters. */
size_t pp_printable_prefix(const char *text, size_t length, size_t room);

/* Prints "poolproof: " and a printable line to standard error. Returns false, for the caller to
 * pass on. */
bool pp_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
