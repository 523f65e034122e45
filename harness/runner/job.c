#include "runner/job.h"

#include "clock/seconds.h"
#include "probe/interpose/machine_fault.h"
#include "reports/memory.h"
#include "reports/printable.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Seconds that a worker gets for what it should do at once. It takes longer only if it has been
 * stopped, or if its case is stuck in the kernel, as in a hung GPU driver. */
enum {
    PATIENCE = 10
};

/* Keeps a descriptor clear of the numbers that a worker's are moved to. */
static int raised(int descriptor) {
    if (descriptor < 0 || descriptor > PP_WORKER_OUTCOME)
        return descriptor;
    int higher = fcntl(descriptor, F_DUPFD_CLOEXEC, PP_WORKER_OUTCOME + 1);
    close(descriptor);
    return higher;
}

static void close_open(int descriptor) {
    if (descriptor >= 0)
        close(descriptor);
}

static bool share_outcome(pp_job *job) {
    void *memory = MAP_FAILED;
    job->memory = raised(memfd_create("poolproof-outcome", MFD_CLOEXEC));
    if (job->memory >= 0 && ftruncate(job->memory, sizeof(pp_outcome)) == 0)
        memory = mmap(NULL, sizeof(pp_outcome), PROT_READ | PROT_WRITE, MAP_SHARED, job->memory, 0);
    if (memory == MAP_FAILED) {
        pp_complain("cannot make memory to share with a worker: %s", strerror(errno));
        close_open(job->memory);
        return false;
    }
    job->outcome = memory;
    return true;
}

static void clear_outcome(pp_job *job) {
    /* This costs only as much as the last case touched. */
    const size_t size = offsetof(pp_outcome, shm_files);
    if (fallocate(job->memory, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t)size))
        memset(job->outcome, 0, size);
}

/* A session of its own keeps the terminal's signals from the worker: the supervisor decides. */
static int spawn(pp_job *job, int socket, int output) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (!pp_setup_checks(job->setup))
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, socket, PP_WORKER_SOCKET);
    posix_spawn_file_actions_adddup2(&actions, job->memory, PP_WORKER_OUTCOME);
    posix_spawn_file_actions_addclosefrom_np(&actions, PP_WORKER_OUTCOME + 1);
    posix_spawnattr_t attributes;
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    /* Libraries seed themselves from addresses, and a replay must find the same. A sandbox may
     * refuse this, which only makes such failures harder to replay. */
    personality((unsigned long)personality(UINT32_MAX) | ADDR_NO_RANDOMIZE);
    char **arguments = pp_setup_worker_arguments(job->setup, NULL);
    int error = posix_spawn(&job->worker, arguments[0], &actions, &attributes, arguments, environ);
    if (error)
        pp_complain("cannot start %s: %s", arguments[0], strerror(error));
    free(arguments);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static bool start_worker(pp_job *job) {
    int sockets[2] = {-1, -1}, pipe[2] = {-1, -1};
    bool started =
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 && !pipe2(pipe, O_CLOEXEC);
    if (started) {
        sockets[1] = raised(sockets[1]);
        pipe[1] = raised(pipe[1]);
        started = spawn(job, sockets[1], pipe[1]) == 0;
    } else {
        pp_complain("cannot connect to a worker: %s; try a smaller -j", strerror(errno));
    }
    close_open(sockets[1]);
    close_open(pipe[1]);
    if (!started) {
        close_open(sockets[0]);
        close_open(pipe[0]);
        job->worker = 0;
        return false;
    }
    job->socket = sockets[0];
    job->output_pipe = pipe[0];
    fcntl(job->output_pipe, F_SETFL, O_NONBLOCK);
    struct timeval patience = {.tv_sec = PATIENCE};
    setsockopt(job->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    return true;
}

/* Takes what the pipe holds, but never waits on it, nor follows a writer that does not stop. */
static void read_output(pp_job *job) {
    char bytes[64 << 10];
    for (int round = 0; round < 16; round++) {
        ssize_t length = read(job->output_pipe, bytes, sizeof bytes);
        if (length <= 0)
            return;
        pp_capture_add(&job->output, bytes, (size_t)length);
    }
}

void pp_job_dismiss(const pp_job *job) {
    if (!job->worker)
        return;
    /* An idle worker sees the end of its socket, and can then clean up more thoroughly. */
    shutdown(job->socket, SHUT_WR);
    if (job->busy) {
        kill(job->worker, SIGTERM);
        kill(job->worker, SIGCONT);
    }
}

/* Returns the worker's wait status. */
static int stop_worker(pp_job *job) {
    int status = 0;
    struct pollfd hangup = {.fd = job->socket};
    while (poll(&hangup, 1, PATIENCE * 1000) < 0 && errno == EINTR)
        continue;
    kill(-job->worker, SIGKILL);
    while (waitpid(job->worker, &status, 0) < 0 && errno == EINTR)
        continue;
    pp_shm_list_remove(&job->outcome->shm_files, 0);
    read_output(job);
    close(job->socket);
    close(job->output_pipe);
    job->worker = 0;
    job->loaded_file = NULL;
    return status;
}

void pp_job_free(pp_job *job) {
    job->output.folder = NULL;
    if (job->worker)
        stop_worker(job);
    if (job->outcome) {
        munmap(job->outcome, sizeof(pp_outcome));
        close(job->memory);
    }
    pp_capture_reset(&job->output);
    free(job->payload);
}

static bool is_case(const pp_task *task) {
    return task->request.kind >= PP_REQUEST_RUN;
}

static uint64_t nanoseconds_now(void) {
    return (uint64_t)(pp_clock_seconds(CLOCK_MONOTONIC) * 1e9);
}

/* If the worker has gone, its socket will say so. */
static void send_request(pp_job *job) {
    pp_request request = job->task.request;
    bool loads_itself = request.kind == PP_REQUEST_LOAD_AND_RUN;
    job->loading = !is_case(&job->task) || (!loads_itself && job->loaded_file != job->task.file);
    if (job->loading && is_case(&job->task))
        request.kind = PP_REQUEST_LOAD;
    const char *text = job->task.replay;
    if (job->loading || loads_itself) {
        text = job->task.file;
        job->loaded_file = NULL;
    }
    request.length = text ? strnlen(text, PP_REQUEST_LONGEST_TEXT) : 0;
    request.first_timeout = request.timeout + pp_setup_load_timeout(job->setup);
    pp_capture_reset(&job->output);
    job->stopwatch = (pp_stopwatch){.awake = nanoseconds_now()};
    if (pp_protocol_send(job->socket, &request, sizeof request))
        pp_protocol_send(job->socket, text, request.length);
}

bool pp_job_start(pp_job *job, const pp_task *task) {
    if (!job->outcome && !share_outcome(job))
        return false;
    clear_outcome(job);
    if (!job->worker && !start_worker(job))
        return false;
    job->task = *task;
    job->output.log_key = task->log_key;
    job->busy = true;
    send_request(job);
    return true;
}

static bool receive_reply(pp_job *job) {
    if (!pp_protocol_receive(job->socket, &job->reply, sizeof job->reply))
        return false;
    free(job->payload);
    job->payload = pp_allocate(job->reply.length + 1, 1);
    return pp_protocol_receive(job->socket, job->payload, job->reply.length);
}

static void end_task(pp_job *job, pp_job_ending ending) {
    job->seconds = (double)job->stopwatch.total / 1e9;
    if (ending == PP_JOB_HUNG)
        pp_job_dismiss(job);
    if (ending != PP_JOB_REPLIED)
        job->reply =
            (pp_reply){.wait_status = stop_worker(job), .timed_out = ending == PP_JOB_HUNG};
    job->ending = ending;
    job->busy = false;
}

/* The worker keeps a case's limit. This one is for a worker that does not answer at all. */
static bool is_overdue(pp_job *job) {
    const pp_time_limit *kept = &job->outcome->limit;
    double seconds = job->loading ? pp_setup_load_timeout(job->setup)
                                  : (double)kept->nanoseconds / 1e9 + PP_WORKER_GRACE + PATIENCE;
    pp_time_limit limit = {(uint64_t)(seconds * 1e9), job->loading ? 0 : kept->renewals};
    return !pp_time_limit_nap(&limit, &job->stopwatch, nanoseconds_now(), -1);
}

void pp_job_advance(pp_job *job, bool socket_ready, bool output_ready) {
    if (output_ready || socket_ready)
        read_output(job);
    bool overdue = is_overdue(job);
    if (!socket_ready) {
        if (overdue)
            end_task(job, PP_JOB_HUNG);
    } else if (!receive_reply(job)) {
        end_task(job, PP_JOB_DIED);
    } else if (job->loading && is_case(&job->task) && !job->reply.refused) {
        job->loaded_file = job->task.file;
        send_request(job);
    } else {
        end_task(job, PP_JOB_REPLIED);
    }
}

char *pp_describe_wait_status(int status) {
    if (!WIFSIGNALED(status))
        return pp_format("exited with status %d", WEXITSTATUS(status));
    const char *name = sigabbrev_np(WTERMSIG(status));
    return name ? pp_format("was killed by SIG%s", name)
                : pp_format("was killed by signal %d", WTERMSIG(status));
}

bool pp_job_was_killed(const pp_job *job) {
    return !job->reply.timed_out && pp_killed_from_outside(job->reply.wait_status);
}

char *pp_job_problem(const pp_job *job, const char *subject) {
    if (job->ending == PP_JOB_REPLIED)
        return job->reply.refused ? pp_copy(job->payload) : NULL;
    if (job->ending == PP_JOB_HUNG)
        return pp_format("%s timed out: it did not finish loading in %g s", subject,
                         pp_setup_load_timeout(job->setup));
    const pp_finding *finding = &job->outcome->findings[0];
    if (finding->kind != PP_FINDING_NONE)
        return pp_format("%s crashed as it loaded: %.*s", subject, (int)sizeof finding->message,
                         finding->message);
    char *how = pp_describe_wait_status(job->reply.wait_status);
    char *problem = pp_format("as %s loaded, its process %s", subject, how);
    free(how);
    return problem;
}
