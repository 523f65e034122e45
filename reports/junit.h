/* JUnit XML, in the form that both Jenkins's and Maven Surefire's schemas accept. */
#ifndef POOLPROOF_REPORTS_JUNIT_H
#define POOLPROOF_REPORTS_JUNIT_H

#include "reports/record.h"

/* Returns false if writing failed. */
bool pp_junit_write(FILE *stream, const pp_record *record);

/* The same for a red report that stands for a run until it has ended. */
bool pp_junit_write_unfinished(FILE *stream);

#endif
