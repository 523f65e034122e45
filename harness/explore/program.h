/* A program that has been started with the probe preloaded, and stopped before its main function to
 * serve a fork for each trial. */
#ifndef POOLPROOF_EXPLORE_PROGRAM_H
#define POOLPROOF_EXPLORE_PROGRAM_H

#include "explore/input.h"
#include "probe/scheduler/explorer_link.h"

#include <stdio.h>
#include <sys/types.h>

typedef struct pp_program {
    pp_link *link;
    pid_t server;
    int socket;
    pp_input input;
    int output;         /* of the trial in progress */
    int failure_output; /* of the latest trial that had a finding */
    char problem[512];  /* why it cannot go on, in words that follow its name; empty if it can */
    bool refused_by_machine; /* the problem is not the program's, or the user's */
} pp_program;

/* Returns false with `problem` set, or after a signal. Stop it either way. */
bool pp_program_start(pp_program *program, char **arguments);
void pp_program_stop(pp_program *program);

/* A pp_exploration's `trial`. Gives up with `problem` set, or after a signal. */
bool pp_program_trial(void *program, pp_schedule *schedule);

/* Whether the machine would let so many more processes exist at once. */
bool pp_machine_has_room(unsigned processes);

/* Whether SIGINT or SIGTERM has come since a program was started. */
bool pp_program_interrupted(void);

/* Prints the end of what the program wrote in its latest failure, if it wrote anything. */
void pp_program_print_output(const pp_program *program, FILE *stream);

#endif
