/* What a run prints to standard output: progress with an estimate on a terminal, and a plain line
 * for each case that was not skipped elsewhere. */
#ifndef POOLPROOF_REPORTS_CONSOLE_H
#define POOLPROOF_REPORTS_CONSOLE_H

#include "reports/record.h"

typedef struct pp_progress {
    size_t done, total, failed;
    double seconds_left; /* negative while there is no estimate */
} pp_progress;

/* Prints the backend, driver, profile and seed of a "run" record. */
void pp_console_header(const json_t *header);

/* Prints a "result" record: in full unless it passed or was expected. */
void pp_console_result(const json_t *result, const json_t *clauses, bool strict);

/* Prints a "result" record in full, whatever its status. */
void pp_console_replayed(const json_t *result, const json_t *clauses);

/* Redraws the progress line, if this is a terminal. Anything else printed here clears it. */
void pp_console_progress(pp_progress progress);
void pp_console_clear_progress(void);

/* Prints every red case of `record` in full. */
void pp_console_failures(const pp_record *record);

/* Prints the red cases' ids, what has changed, the faults, the verdicts, and last the counts.
 * `folder` is where the reports are, or null if they could not be written. */
void pp_console_summary(const pp_record *record, const char *folder);

/* Prints `N passed, N failed, N skipped`. */
void pp_console_counts(const size_t tallies[PP_TALLY_COUNT]);

/* Writes a driver's name and devices, from the "driver" of a "run" record. */
void pp_describe_driver(FILE *stream, const json_t *driver);

/* Returns the instrumented twin of a "backend" record, or why it was not used; empty if it has
 * none. The caller frees it. */
char *pp_describe_twin(const json_t *backend);

/* Returns how many fault points and schedules a result had, each in brackets after a space. The
 * caller frees it. */
char *pp_describe_effort(const json_t *result);

/* Writes a result's findings and figures as the console shows them, without colour. */
void pp_describe_result(FILE *stream, const json_t *result, const json_t *clauses);

#endif
