/* One of the run's parallel jobs: a worker, and the task that it is doing. A worker that dies or
 * hangs costs only its task; the next task starts another. */
#ifndef POOLPROOF_RUNNER_JOB_H
#define POOLPROOF_RUNNER_JOB_H

#include "runner/capture.h"
#include "runner/setup.h"
#include "trial/outcome.h"
#include "worker/protocol.h"

#include <sys/types.h>

typedef struct pp_task {
    pp_request request; /* any kind but LOAD, which a job asks for as it needs */
    const char *file;   /* must outlive the job */
    const char *replay;
    uint64_t round; /* how many times the case has been started before */
    void *subject;  /* the client's own */
    uint64_t log_key;
} pp_task;

typedef enum pp_job_ending {
    PP_JOB_REPLIED,
    PP_JOB_DIED, /* the worker itself; the reply holds its wait status */
    PP_JOB_HUNG,
} pp_job_ending;

/* Starts as zeros, with `setup` and the capture's folder set. */
typedef struct pp_job {
    const pp_setup *setup;
    pid_t worker; /* 0 while there is none */
    int socket, output_pipe;
    int memory; /* behind `outcome` */
    const char *loaded_file;
    bool busy;
    pp_stopwatch stopwatch;

    /* How the latest task went. */
    pp_task task;
    pp_job_ending ending;
    bool loading; /* it had not got as far as a case */
    pp_reply reply;
    char *payload; /* with a NUL after it */
    pp_outcome *outcome;
    pp_capture output;
    double seconds;
} pp_job;

/* Returns false, having said why, if no worker can be started. */
bool pp_job_start(pp_job *job, const pp_task *task);

/* Takes in what the worker has sent or printed. The task is over once `busy` is false. */
void pp_job_advance(pp_job *job, bool socket_ready, bool output_ready);

/* Asks the worker to end, with any case that it is running. pp_job_free waits for that. */
void pp_job_dismiss(const pp_job *job);
void pp_job_free(pp_job *job);

/* Whether the task's process, or the worker, was killed from outside. */
bool pp_job_was_killed(const pp_job *job);

/* Returns why a task gave no usable reply, as a sentence about `subject`, which the caller frees;
 * or null if it did give one. */
char *pp_job_problem(const pp_job *job, const char *subject);

/* Returns "exited with status N" or "was killed by SIG...", which the caller frees. */
char *pp_describe_wait_status(int status);

#endif
