/* Keeps a number of jobs busy with a client's tasks. */
#ifndef POOLPROOF_RUNNER_CREW_H
#define POOLPROOF_RUNNER_CREW_H

#include "runner/job.h"

typedef struct pp_crew_client {
    void *context;
    /* Returns false if there is no task now. It is asked again when another has ended. */
    bool (*next)(void *context, pp_task *task);
    void (*ended)(void *context, const pp_job *job);
    /* Optional. Called at least ten times a second; returns false to drop the tasks in hand, but
     * for those that have something to report. */
    bool (*carry_on)(void *context);
    const pp_folder *log_folder; /* optional */
} pp_crew_client;

/* Makes SIGINT, SIGTERM and SIGHUP stop a crew rather than the program, and makes a closed pipe or
 * a file-size limit an error rather than a signal. */
void pp_crew_catch_signals(void);

/* Whether such a signal has come, or the machine has refused or killed a worker that the run cannot
 * do without. */
bool pp_crew_interrupted(void);

/* Returns once no task is left, or the client has had enough; or false if it was interrupted or,
 * having said why, could not start a worker. No process that it started is left. */
bool pp_crew_run(const pp_setup *setup, unsigned job_count, const pp_crew_client *client);

/* Runs one task in a fresh worker. */
bool pp_crew_run_one(const pp_setup *setup, const pp_task *task,
                     void (*ended)(void *context, const pp_job *job), void *context);

#endif
