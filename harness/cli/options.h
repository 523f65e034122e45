/* The command line. */
#ifndef POOLPROOF_CLI_OPTIONS_H
#define POOLPROOF_CLI_OPTIONS_H

#include "runner/run.h"

#include <glib.h>

typedef enum pp_command {
    PP_COMMAND_RUN = 1,
    PP_COMMAND_LIST = 2,
    PP_COMMAND_REPLAY = 4,
    PP_COMMAND_REPORT = 8,
    PP_COMMAND_INFO = 16,
    PP_COMMAND_CHECK = 32,
    PP_COMMAND_EXPLORE = 64,
} pp_command;

typedef struct pp_options {
    pp_command command;
    pp_run_settings run; /* every command's operands are in its selection's paths */
    const char *compare;
    const char *ctest, *sweep, *owner, *replay; /* each may be null */
    GPtrArray *made_words; /* null, or those of the set-up's that were not on the command line */
    uint64_t schedules;    /* 0 if not given */
    bool help, gdb, clauses, backends, gtest, list;
} pp_options;

/* argv[0] is the command's name. Returns false, having said why. Free the options either way. */
bool pp_options_parse(pp_options *options, pp_command command, int argc, char **argv);
void pp_options_free(pp_options *options);

/* Prints a line for each option that `command` takes. */
void pp_options_describe(pp_command command);

#endif
