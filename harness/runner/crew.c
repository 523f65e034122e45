#include "runner/crew.h"

#include "reports/memory.h"
#include "reports/printable.h"
#include "runner/code_hashes.h"

#include <poll.h>
#include <stdlib.h>

enum {
    TICK_MILLISECONDS = PP_LONGEST_NAP / 1000000
};

static volatile sig_atomic_t interrupted;

static void on_interrupt(int number) {
    (void)number;
    interrupted = 1;
}

void pp_crew_catch_signals(void) {
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART}, hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* nohup has the last word. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool pp_crew_interrupted(void) {
    return interrupted;
}

typedef struct crew {
    const pp_crew_client *client;
    size_t count;
    pp_job *jobs;
    struct pollfd *watched; /* each job's socket, then its output */
} crew;

static bool hand_out(crew *self, size_t *busy) {
    *busy = 0;
    for (size_t i = 0; i < self->count; i++) {
        pp_job *job = &self->jobs[i];
        pp_task task = {0};
        if (!job->busy && self->client->next(self->client->context, &task) &&
            !pp_job_start(job, &task)) {
            interrupted = 1;
            return false;
        }
        *busy += job->busy;
        self->watched[2 * i] = (struct pollfd){job->busy ? job->socket : -1, POLLIN, 0};
        self->watched[2 * i + 1] = (struct pollfd){job->busy ? job->output_pipe : -1, POLLIN, 0};
    }
    return true;
}

/* A batch system that ends a run signals each of its processes, in any order. A case that dies of
 * that has not failed, so our own signal is given a moment to arrive. */
static bool ended_by_interrupt(const pp_job *job) {
    if (!pp_job_was_killed(job) || interrupted)
        return interrupted;
    poll(NULL, 0, 2 * TICK_MILLISECONDS);
    /* A case or a file costs only itself, but there is no run without the backend and driver. */
    if (!interrupted && job->task.request.kind < PP_REQUEST_LIST) {
        char *how = pp_describe_wait_status(job->reply.wait_status);
        interrupted = !pp_complain("a worker %s from outside as it was setting up the run", how);
        free(how);
    }
    return interrupted;
}

static void collect(crew *self) {
    if (poll(self->watched, 2 * self->count, TICK_MILLISECONDS) < 0 || interrupted)
        return;
    for (size_t i = 0; i < self->count; i++) {
        pp_job *job = &self->jobs[i];
        if (!job->busy)
            continue;
        pp_job_advance(job, self->watched[2 * i].revents, self->watched[2 * i + 1].revents);
        if (!job->busy && job->setup->code)
            pp_code_add_loaded(job->setup->code, job->outcome);
        if (!job->busy && !ended_by_interrupt(job))
            self->client->ended(self->client->context, job);
    }
}

/* A failure that has been seen must not be lost to the end of the run. */
static bool wind_up(crew *self) {
    for (bool waiting = true; waiting && !interrupted;) {
        waiting = false;
        for (size_t i = 0; i < self->count; i++) {
            pp_job *job = &self->jobs[i];
            if (job->busy)
                job->outcome->winding_up = true;
            waiting |= job->busy && job->outcome->worth_waiting;
        }
        if (waiting)
            collect(self);
    }
    return !interrupted;
}

static bool work(crew *self) {
    const pp_crew_client *client = self->client;
    while (!interrupted) {
        size_t busy;
        if (client->carry_on && !client->carry_on(client->context))
            return wind_up(self);
        if (!hand_out(self, &busy))
            return false;
        if (!busy)
            return true;
        collect(self);
    }
    return false;
}

bool pp_crew_run(const pp_setup *setup, unsigned job_count, const pp_crew_client *client) {
    /* If whoever started us ignored it, workers would leave no status to wait for. */
    signal(SIGCHLD, SIG_DFL);
    crew self = {
        .client = client,
        .count = job_count,
        .jobs = pp_allocate(job_count, sizeof(pp_job)),
        .watched = pp_allocate(job_count, 2 * sizeof(struct pollfd)),
    };
    for (size_t i = 0; i < self.count; i++) {
        self.jobs[i].setup = setup;
        self.jobs[i].output.folder = client->log_folder;
    }
    bool done = work(&self);
    for (size_t i = 0; i < self.count; i++)
        pp_job_dismiss(&self.jobs[i]);
    for (size_t i = 0; i < self.count; i++)
        pp_job_free(&self.jobs[i]);
    free(self.jobs);
    free(self.watched);
    return done;
}

typedef struct errand {
    const pp_task *task; /* null once it is handed out */
    void (*ended)(void *context, const pp_job *job);
    void *context;
} errand;

static bool next_errand(void *context, pp_task *task) {
    errand *only = context;
    if (!only->task)
        return false;
    *task = *only->task;
    only->task = NULL;
    return true;
}

static void end_errand(void *context, const pp_job *job) {
    const errand *only = context;
    only->ended(only->context, job);
}

bool pp_crew_run_one(const pp_setup *setup, const pp_task *task,
                     void (*ended)(void *context, const pp_job *job), void *context) {
    errand only = {task, ended, context};
    return pp_crew_run(
        setup, 1, &(pp_crew_client){.context = &only, .next = next_errand, .ended = end_errand});
}
