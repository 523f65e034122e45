/* The commands that have a file of their own. */
#ifndef POOLPROOF_CLI_COMMANDS_H
#define POOLPROOF_CLI_COMMANDS_H

#include "cli/options.h"

pp_exit_code pp_list_command(pp_options *options);
pp_exit_code pp_info_command(pp_options *options);
pp_exit_code pp_check_command(pp_options *options);
pp_exit_code pp_explore_command(pp_options *options);

/* Prints the ids of the cases that these settings select. */
pp_exit_code pp_list_cases(const pp_run_settings *settings);

#endif
