/* The commands that only look and print. */
#ifndef POOLPROOF_CLI_COMMANDS_H
#define POOLPROOF_CLI_COMMANDS_H

#include "cli/options.h"

pp_exit_code pp_list_command(pp_options *options);
pp_exit_code pp_info_command(pp_options *options);

#endif
