/* What `poolproof check` shares with its short form. */
#ifndef POOLPROOF_CLI_CHECK_H
#define POOLPROOF_CLI_CHECK_H

#include "cli/options.h"

/* Makes the run's set-up one of the user's own tests. */
void pp_check_set_up(pp_options *options);

/* Returns the file to which the command has GoogleTest write its own report, or null. It would show
 * only the last of many runs, or an earlier one than that which hung. The caller frees it. */
char *pp_check_gtest_report(const pp_options *options);

#endif
