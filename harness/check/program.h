/* Runs trials of one test, and turns the way that each ended into a finding. It learns as it goes
 * what the test needs: its input, the children to schedule, or its files put back. */
#ifndef POOLPROOF_CHECK_PROGRAM_H
#define POOLPROOF_CHECK_PROGRAM_H

#include "check/executable.h"
#include "check/input.h"
#include "check/server.h"

/* Starts as zeros, but for the server's test and outcome and the first two fields. */
typedef struct pp_program {
    pp_input *input;  /* null: an empty one */
    bool needs_probe; /* otherwise a program that the probe cannot get into runs bare */
    pp_server server;
    char *path;
    pp_executable executable;
    bool is_gtest;
    const char *objection; /* why it runs bare, in words that follow its name; or null */
    char *flag;            /* null, or one more argument */
    uint64_t trials, unflagged_trials;
    bool undoes;        /* its files are put back before each trial */
    bool expects_crash; /* of a child, which its first process takes in its stride */
    bool has_room;      /* the machine was seen to allow more processes, after a failure */
    bool abandoned;     /* the run is winding up, or there is a problem */
    char *problem;      /* why it cannot be run; or null */
    double seconds;     /* of the latest trial */
    double all_seconds;
    char *failure_output; /* the end of the latest trial that had a finding; or null */
} pp_program;

/* Returns false, with `problem` set. Close it either way. */
bool pp_program_open(pp_program *program);
void pp_program_close(pp_program *program);

/* Gives later trials one more argument, or with null none. Takes `flag`. */
void pp_program_set_flag(pp_program *program, char *flag);

/* Runs a trial as the link's errand says, and returns the kind of what it leaves in `finding`. That
 * is NONE once the program is abandoned. */
pp_finding_kind pp_program_run(pp_program *program, double timeout, pp_finding *finding);

#endif
