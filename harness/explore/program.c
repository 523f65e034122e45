#include "explore/program.h"

#include "clock/suspension.h"
#include "explore/executable.h"
#include "explore/search.h"
#include "probe/interpose/machine_fault.h"
#include "reports/printable.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TRIAL_SECONDS = 30, /* after which a run has timed out */
    GRACE_SECONDS = 3,
    OUTPUT_SHOWN = 8192,
    MOST_PROCESSES_TRIED = 16,
    /* Out of the way of programs and shell scripts that pick descriptors by number. */
    FIRST_LINK_DESCRIPTOR = 200,
};

static volatile sig_atomic_t interrupted;

static void note_interruption(int number) {
    (void)number;
    interrupted = true;
}

bool pp_program_interrupted(void) {
    return interrupted;
}

__attribute__((format(printf, 2, 3))) static bool give_up(pp_program *program, const char *format,
                                                          ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(program->problem, sizeof program->problem, format, arguments);
    va_end(arguments);
    return false;
}

typedef enum reply {
    REPLY_RECEIVED,
    REPLY_LATE,
    REPLY_NEVER,
} reply;

/* Counts short naps, so that a suspension uses up only one, and a signal that came just before the
 * wait is seen. */
static reply receive(const pp_program *program, int seconds, int *value) {
    struct pollfd socket = {.fd = program->socket, .events = POLLIN};
    const int nap = PP_LONGEST_NAP / 1000000;
    for (int waited = 0; waited < seconds * 1000 && !interrupted; waited += nap)
        if (poll(&socket, 1, nap) > 0)
            return read(socket.fd, value, sizeof *value) == sizeof *value ? REPLY_RECEIVED
                                                                          : REPLY_NEVER;
    return interrupted ? REPLY_NEVER : REPLY_LATE;
}

static bool find_probe(char path[PATH_MAX]) {
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return false;
    char unresolved[PATH_MAX + 64];
    snprintf(unresolved, sizeof unresolved, "%s/%s", dirname(self), PP_PROBE_FROM_PROGRAMS);
    return realpath(unresolved, path);
}

/* LD_PRELOAD cannot quote, so a path with a separator in it is reached through a descriptor. */
static void preload(const char *probe) {
    char alias[32];
    if (strpbrk(probe, " :")) {
        int file = fcntl(open(probe, O_RDONLY | O_CLOEXEC), F_DUPFD, FIRST_LINK_DESCRIPTOR);
        snprintf(alias, sizeof alias, "/proc/self/fd/%d", file);
        probe = alias;
    }
    const char *others = getenv("LD_PRELOAD");
    char *list;
    if (asprintf(&list, "%s%s%s", probe, others ? ":" : "", others ? others : "") >= 0)
        setenv("LD_PRELOAD", list, true);
}

static _Noreturn void become_program(const pp_program *program, char **arguments, const char *probe,
                                     int memory, int socket) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpgid(0, 0); /* a terminal's Ctrl-C is for us alone, and is no failure of the program */
    dup2(program->input.file, STDIN_FILENO);
    dup2(program->output, STDOUT_FILENO);
    dup2(program->output, STDERR_FILENO);
    char descriptors[32];
    snprintf(descriptors, sizeof descriptors, "%d,%d",
             fcntl(memory, F_DUPFD, FIRST_LINK_DESCRIPTOR),
             fcntl(socket, F_DUPFD, FIRST_LINK_DESCRIPTOR));
    setenv(PP_LINK_VARIABLE, descriptors, true);
    preload(probe);
    execvp(arguments[0], arguments);
    int error = errno;
    send(socket, &error, sizeof error, MSG_NOSIGNAL);
    _exit(EXIT_FAILURE);
}

static bool launch(pp_program *program, char **arguments, const char *probe) {
    int sockets[2] = {-1, -1};
    program->input = pp_input_open();
    int memory = memfd_create("link", MFD_CLOEXEC);
    program->output = memfd_create("output", MFD_CLOEXEC);
    program->failure_output = memfd_create("failure", MFD_CLOEXEC);
    bool ready = memory >= 0 && program->input.file >= 0 && program->failure_output >= 0 &&
                 fcntl(program->output, F_SETFL, O_APPEND) == 0 &&
                 ftruncate(memory, sizeof(pp_link)) == 0 &&
                 socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) == 0;
    program->socket = sockets[0];
    if (ready)
        program->link = mmap(NULL, sizeof(pp_link), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (program->link != MAP_FAILED)
        program->server = fork();
    if (program->server == 0)
        become_program(program, arguments, probe, memory, sockets[1]);
    program->refused_by_machine = program->server < 0;
    if (program->server < 0)
        give_up(program, "cannot be started: %s", strerror(errno));
    close(memory);
    close(sockets[1]);
    return program->server > 0;
}

static void keep_output(const pp_program *program) {
    char tail[OUTPUT_SHOWN];
    off_t size = lseek(program->output, 0, SEEK_END);
    ssize_t length = pread(program->output, tail, sizeof tail, MAX(size - OUTPUT_SHOWN, 0));
    if (ftruncate(program->failure_output, 0) != 0 || length <= 0 ||
        pwrite(program->failure_output, tail, (size_t)length, 0) != length)
        return; /* the finding stands without it */
}

/* The signal from outside that has ended the server, or 0. Its socket must have closed. */
static int killer_of_server(const pp_program *program) {
    siginfo_t end = {0};
    /* The socket closes a moment before the end can be seen; or the program may have closed it. */
    for (int naps = 0; naps < 100 && !end.si_pid; naps++)
        if (waitid(P_PID, (id_t)program->server, &end, WEXITED | WNOHANG | WNOWAIT) || !end.si_pid)
            poll(NULL, 0, 10);
    bool killed = end.si_pid && end.si_code != CLD_EXITED;
    return killed && pp_is_outside_signal(end.si_status) ? end.si_status : 0;
}

bool pp_program_start(pp_program *program, char **arguments) {
    *program = (pp_program){MAP_FAILED, -1, -1, {.file = -1}, -1, -1, "", false};
    char probe[PATH_MAX];
    const char *objection = pp_executable_objection(arguments[0]);
    if (objection)
        return give_up(program, "%s", objection);
    if (!find_probe(probe))
        return give_up(program, "cannot be explored without %s, relative to poolproof",
                       PP_PROBE_FROM_PROGRAMS);
    struct sigaction action = {.sa_handler = note_interruption};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, no trial's status could be had */
    if (!launch(program, arguments, probe))
        return false;

    int error = 0;
    reply greeting = receive(program, TRIAL_SECONDS, &error);
    if (program->link->sanitized)
        return give_up(program, "%s", pp_executable_sanitized);
    if (greeting == REPLY_RECEIVED)
        return !error || give_up(program, "cannot be run: %s", strerror(error));
    keep_output(program);
    int killer = greeting == REPLY_NEVER && !interrupted ? killer_of_server(program) : 0;
    program->refused_by_machine = killer;
    if (killer)
        return give_up(program, "was killed by SIG%s from outside", sigabbrev_np(killer));
    return !interrupted &&
           give_up(program, "%s before Poolproof could take control of it",
                   greeting == REPLY_LATE ? "hung, or ran without LD_PRELOAD," : "ended");
}

void pp_program_stop(pp_program *program) {
    if (program->server > 0) {
        pid_t trial = program->link->trial;
        if (trial > 1)
            kill(-trial, SIGKILL);
        kill(program->server, SIGKILL);
        while (waitpid(program->server, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    if (program->link != MAP_FAILED) {
        pp_shm_list_remove(&program->link->shm_files, 0);
        munmap(program->link, sizeof(pp_link));
    }
    close(program->socket);
    pp_input_close(&program->input);
    close(program->output);
    close(program->failure_output);
}

static void signal_trial(const pp_program *program, int number) {
    pid_t trial = program->link->trial;
    if (trial > 1)
        kill(trial, number);
}

/* For the ways of ending that leave the probe no chance to speak. */
static void explain_status(pp_finding *finding, int status, bool late) {
    finding->kind = late                  ? PP_FINDING_TIMEOUT
                    : WIFSIGNALED(status) ? PP_FINDING_CRASH
                                          : PP_FINDING_CHECK;
    if (late)
        snprintf(finding->message, sizeof finding->message, "timed out");
    else if (WIFSIGNALED(status))
        snprintf(finding->message, sizeof finding->message, "killed by signal %d (%s)",
                 WTERMSIG(status), strsignal(WTERMSIG(status)));
    else
        snprintf(finding->message, sizeof finding->message, "exited with status %d",
                 WEXITSTATUS(status));
}

/* Ends a trial as one that the machine has spoilt. */
static bool blame_machine(pp_finding *finding, const char *what, const char *cause) {
    finding->kind = PP_FINDING_NOT_RUN;
    snprintf(finding->message, sizeof finding->message, "%s: %s", what, cause);
    return true;
}

static reply await_trial(const pp_program *program, int *status, bool *late) {
    if (send(program->socket, "", 1, MSG_NOSIGNAL) != 1)
        return REPLY_NEVER;
    reply answer = receive(program, TRIAL_SECONDS, status);
    *late = answer == REPLY_LATE;
    for (int number = PP_SIGNAL_TIMEOUT; answer == REPLY_LATE; number = SIGKILL) {
        signal_trial(program, number);
        answer = receive(program, GRACE_SECONDS, status);
    }
    return answer;
}

static bool run_trial(pp_program *program, const pp_schedule *schedule) {
    pp_link *link = program->link;
    pp_finding *finding = &link->finding;
    pp_input_rewind(&program->input);
    if (ftruncate(program->output, 0) != 0)
        return blame_machine(finding, "cannot clear the last schedule's output", strerror(errno));
    int status = 0, killer = 0;
    bool late = false;
    /* What a trial has already reported stands, whatever happens to its process next. */
    if (await_trial(program, &status, &late) == REPLY_NEVER && !finding->complete) {
        if (interrupted)
            return false;
        if (!(killer = killer_of_server(program)))
            return give_up(program, "ended or stopped answering between two schedules");
    }
    if (link->fork_error)
        return blame_machine(finding, "cannot start a process for the next schedule",
                             strerror(link->fork_error));
    if (link->sanitized)
        return give_up(program, "runs a program that %s", pp_executable_sanitized);
    if (!late && pp_killed_from_outside(status) &&
        !(schedule->result.signals_sent >> WTERMSIG(status) & 1))
        killer = WTERMSIG(status);
    if (finding->kind == PP_FINDING_NONE && killer) {
        finding->kind = PP_FINDING_NOT_RUN;
        snprintf(finding->message, sizeof finding->message, "killed by SIG%s from outside",
                 sigabbrev_np(killer));
    } else if (finding->kind == PP_FINDING_NONE && status != 0) {
        explain_status(finding, status, late);
    }
    if (finding->kind != PP_FINDING_NONE)
        keep_output(program);
    return true;
}

bool pp_program_trial(void *context, pp_schedule *schedule) {
    pp_program *program = context;
    if (!run_trial(program, schedule))
        return false;
    if (!pp_input_was_missed(&program->input))
        return true;
    const char *problem = pp_input_copy(&program->input, pp_program_interrupted);
    if (problem)
        return !interrupted &&
               give_up(program,
                       "reads its standard input, which cannot be kept for each schedule: %s. Give "
                       "it a file, or /dev/null",
                       problem);
    pp_search_clear_finding(&program->link->finding);
    pp_schedule_clear_results(schedule);
    return run_trial(program, schedule);
}

/* The children are reaped only at the end, and count against a limit until then. */
bool pp_machine_has_room(unsigned processes) {
    pid_t children[MOST_PROCESSES_TRIED];
    unsigned count = 0, wanted = MIN(processes, MOST_PROCESSES_TRIED);
    for (; count < wanted && (children[count] = fork()) >= 0; count++)
        if (children[count] == 0)
            _exit(EXIT_SUCCESS);
    for (unsigned index = 0; index < count; index++)
        TEMP_FAILURE_RETRY(waitpid(children[index], NULL, 0));
    return count == wanted;
}

void pp_program_print_output(const pp_program *program, FILE *stream) {
    char bytes[OUTPUT_SHOWN];
    ssize_t length = pread(program->failure_output, bytes, sizeof bytes, 0);
    if (length <= 0)
        return;
    fputs(length == OUTPUT_SHOWN ? "  the end of its output:\n" : "  its output:\n", stream);
    char *text = pp_printable_text(bytes, (size_t)length);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && (rest || *line);)
        fprintf(stream, "    %s\n", line);
    free(text);
}
