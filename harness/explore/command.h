/* `poolproof explore`: runs a program under controlled schedules. */
#ifndef POOLPROOF_EXPLORE_COMMAND_H
#define POOLPROOF_EXPLORE_COMMAND_H

/* Parses the arguments (argv[0] is "explore"), prints the result, and returns the exit code. */
int pp_explore_command(int argc, char **argv);

#endif
