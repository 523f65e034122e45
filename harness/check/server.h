/* A test's command, started and then stopped before its main function to serve a fork for each
 * trial. It says how each ended, and judges nothing. */
#ifndef POOLPROOF_CHECK_SERVER_H
#define POOLPROOF_CHECK_SERVER_H

#include "check/test.h"
#include "probe/program/link.h"
#include "trial/outcome.h"

#include <sys/types.h>

typedef struct pp_server {
    const pp_test *test;
    pp_outcome *outcome; /* for the worker's time limit, and to learn that the run is ending */
    bool bare;           /* it runs without the probe, from the start each time */
    int input;
    pp_link *link;
    int memory, output, backup, socket;
    pid_t process; /* 0 while it is not started */
} pp_server;

typedef struct pp_ending {
    enum {
        PP_ENDING_STATUS,
        PP_ENDING_LATE,
        PP_ENDING_STALLED,   /* in a deadlock */
        PP_ENDING_ABANDONED, /* the run is winding up */
        PP_ENDING_REFUSED,   /* by the machine */
        PP_ENDING_PROBLEM,   /* with the program */
    } kind;
    int status;       /* from waitpid */
    double seconds;   /* for which it ran */
    char reason[256]; /* of the last two; a problem's follows the program's name */
} pp_ending;

/* Makes what it shares with the program. Returns false, with errno set. */
bool pp_server_open(pp_server *server);

/* Runs one trial, as the link's errand says, and first starts the server if need be. `flag` is
 * null, or one more argument for that. */
pp_ending pp_server_run(pp_server *server, const char *flag, double timeout);
void pp_server_stop(pp_server *server);

/* Returns at most the last `limit` bytes that the latest trial printed, with spaces for any NUL.
 * The caller frees them. */
char *pp_server_output(const pp_server *server, size_t limit);

#endif
