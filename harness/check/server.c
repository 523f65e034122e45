#include "check/server.h"

#include "clock/seconds.h"
#include "drivers/choice.h"
#include "probe/interpose/machine_fault.h"
#include "trial/loaded_files.h"
#include "trial/stall.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    GRACE_SECONDS = 3,
    LEAST_START_SECONDS = 10,
    NAP = PP_LONGEST_NAP / 1000000, /* milliseconds */
    NAPS_BETWEEN_LOOKS = 5,
    OUTPUT_KEPT = 256 << 20,
    /* Out of the way of programs and shell scripts that pick descriptors by number. */
    FIRST_LINK_DESCRIPTOR = 200,
};

bool pp_server_open(pp_server *server) {
    server->memory = memfd_create("link", MFD_CLOEXEC);
    server->output = memfd_create("output", MFD_CLOEXEC);
    server->backup = memfd_create("backup", MFD_CLOEXEC);
    if (server->memory < 0 || server->output < 0 || server->backup < 0 ||
        fcntl(server->output, F_SETFL, O_APPEND) != 0 ||
        ftruncate(server->memory, sizeof(pp_link)) != 0)
        return false;
    server->link =
        mmap(NULL, sizeof(pp_link), PROT_READ | PROT_WRITE, MAP_SHARED, server->memory, 0);
    if (server->link == MAP_FAILED)
        return false;
    pp_change_log *log = &server->link->change_log;
    snprintf(log->backup, sizeof log->backup, "/proc/%d/fd/%d", getpid(), server->backup);
    return true;
}

G_GNUC_PRINTF(2, 3) static pp_ending end_with(unsigned kind, const char *format, ...) {
    pp_ending ending = {.kind = kind};
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(ending.reason, sizeof ending.reason, format, arguments);
    va_end(arguments);
    return ending;
}

/* LD_PRELOAD cannot quote, so a path with a separator in it is reached through a descriptor. */
static void add_library(const char *path, void *list) {
    if (strpbrk(path, " :"))
        g_string_append_printf(
            list, "/proc/self/fd/%d:",
            fcntl(open(path, O_RDONLY | O_CLOEXEC), F_DUPFD, FIRST_LINK_DESCRIPTOR));
    else
        g_string_append_printf(list, "%s:", path);
}

static char **preload(char **variables) {
    Dl_info probe = {0};
    dladdr((void *)pp_finding_begin, &probe);
    g_autofree char *path = realpath(probe.dli_fname, NULL);
    g_autoptr(GString) list = g_string_new("");
    add_library(path, list);
    pp_driver_each_stand_in(add_library, list);
    const char *given = g_environ_getenv(variables, "LD_PRELOAD");
    if (given)
        g_string_append(list, given);
    else
        g_string_truncate(list, list->len - 1);
    return g_environ_setenv(variables, "LD_PRELOAD", list->str, true);
}

static _Noreturn void execute(const pp_server *server, const char *flag, int socket,
                              pid_t checker) {
    const pp_test *test = server->test;
    char **command = pp_words_joined(test->command, (const char *[]){flag, NULL});
    char **variables = pp_test_environment(test);
    if (!server->bare) {
        char *link = g_strdup_printf(
            "%d,%d,/proc/%d/fd/%d", fcntl(server->memory, F_DUPFD, FIRST_LINK_DESCRIPTOR),
            fcntl(socket, F_DUPFD, FIRST_LINK_DESCRIPTOR), checker, server->memory);
        variables = preload(g_environ_setenv(variables, PP_LINK_VARIABLE, link, true));
    }
    /* As CTest does, for a folder that is only named. */
    if (!test->folder ||
        (g_mkdir_with_parents(test->folder, 0777) == 0 && chdir(test->folder) == 0))
        execvpe(command[0], command, variables);
    server->link->exec_error = errno;
    pp_finding_leave(EXIT_FAILURE);
}

/* Stands in for the probe's fork server. What a trial leaves running stays until the case ends. */
static _Noreturn void serve_bare(const pp_server *server, const char *flag, int socket) {
    int status = 0;
    for (char request; send(socket, &status, sizeof status, MSG_NOSIGNAL) == sizeof status &&
                       read(socket, &request, 1) == 1;) {
        pid_t trial = fork();
        if (trial == 0) {
            setpgid(0, 0);
            execute(server, flag, -1, 0);
        }
        server->link->fork_error = trial < 0 ? errno : 0;
        server->link->trial = trial;
        if (trial > 0)
            TEMP_FAILURE_RETRY(waitpid(trial, &status, 0));
        server->link->trial = 0;
    }
    pp_finding_leave(EXIT_SUCCESS);
}

static _Noreturn void become_server(const pp_server *server, const char *flag, int socket) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpgid(0, 0);
    dup2(server->input, STDIN_FILENO);
    dup2(server->output, STDOUT_FILENO);
    dup2(server->output, STDERR_FILENO);
    if (server->bare)
        serve_bare(server, flag, socket);
    execute(server, flag, socket, getppid());
}

typedef enum reply {
    REPLY_RECEIVED,
    REPLY_LATE,
    REPLY_STALLED,
    REPLY_NEVER,
} reply;

/* The one that a wrapper waits for, if it is still there. */
static pid_t busy_process(const pp_link *link) {
    pid_t child = link->news.watched_child;
    return child > 1 && !link->child_finding.writer && kill(child, 0) == 0 ? child : link->trial;
}

/* The scheduler finds the deadlocks of the threads that it runs. */
static bool has_stalled(const pp_link *link, uint64_t *last_look) {
    pid_t process = busy_process(link);
    bool scheduled = link->errand.scheduled && !link->schedule.unscheduled &&
                     (process == link->trial || process == link->news.scheduled_child);
    uint64_t earlier = *last_look;
    *last_look = process > 1 && !scheduled ? pp_stall_look(process) : 0;
    return earlier && earlier == *last_look;
}

/* A program that prints for ever must not fill the machine's memory. */
static void drop_old_output(const pp_server *server) {
    struct stat status;
    if (fstat(server->output, &status) == 0 && status.st_size > OUTPUT_KEPT)
        fallocate(server->output, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                  status.st_size - OUTPUT_KEPT);
}

/* Counts short naps, so that a suspension uses up only one. */
static reply receive(const pp_server *server, double seconds, int *value) {
    struct pollfd socket = {.fd = server->socket, .events = POLLIN};
    uint64_t last_look = 0;
    pp_time_limit_renew(&server->outcome->limit, 1.5 * seconds + 2 * GRACE_SECONDS);
    for (uint64_t naps = 1; !server->outcome->winding_up; naps++) {
        if (poll(&socket, 1, NAP) > 0)
            return read(socket.fd, value, sizeof *value) == sizeof *value ? REPLY_RECEIVED
                                                                          : REPLY_NEVER;
        if ((double)(naps * NAP) >= seconds * 1000)
            return REPLY_LATE;
        if (naps % NAPS_BETWEEN_LOOKS == 0 && has_stalled(server->link, &last_look))
            return REPLY_STALLED;
        drop_old_output(server);
    }
    return REPLY_NEVER;
}

/* Its socket must have closed. */
static pp_ending explain_silence(const pp_server *server, const char *problem) {
    siginfo_t end = {0};
    if (server->outcome->winding_up)
        return (pp_ending){.kind = PP_ENDING_ABANDONED};
    /* The socket closes a moment before the end can be seen; or the program may have closed it. */
    for (int naps = 0; naps < 100 && !end.si_pid; naps++)
        if (waitid(P_PID, (id_t)server->process, &end, WEXITED | WNOHANG | WNOWAIT) || !end.si_pid)
            poll(NULL, 0, 10);
    if (end.si_pid && end.si_code != CLD_EXITED && pp_is_outside_signal(end.si_status))
        return end_with(PP_ENDING_REFUSED, "killed by SIG%s from outside",
                        sigabbrev_np(end.si_status));
    return end_with(PP_ENDING_PROBLEM, "%s", problem);
}

/* A run may be resumed only with the same code. */
static void note_libraries(const pp_server *server) {
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", server->process), *text = NULL;
    if (server->bare || !g_file_get_contents(path, &text, NULL, NULL))
        return;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (strstr(line, " r-xp ") && strchr(line, '/'))
            pp_loaded_note(strchr(line, '/'));
}

static pp_ending start(pp_server *server, const char *flag, double timeout) {
    int sockets[2], greeting;
    if (server->link->errand.in_place)
        execute(server, flag, -1, getpid());
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return end_with(PP_ENDING_REFUSED, "cannot start the program: %s", strerror(errno));
    server->link->server = server->link->trial = 0;
    pid_t process = fork();
    if (process == 0) {
        close(sockets[0]);
        become_server(server, flag, sockets[1]);
    }
    pp_ending refusal =
        end_with(PP_ENDING_REFUSED, "cannot start the program: %s", strerror(errno));
    close(sockets[1]);
    if (process < 0) {
        close(sockets[0]);
        return refusal;
    }
    server->socket = sockets[0];
    server->process = process;
    reply answer = receive(server, MAX(timeout, LEAST_START_SECONDS), &greeting);
    if (answer == REPLY_NEVER)
        return explain_silence(server, "ended before Poolproof could take control of it");
    if (answer != REPLY_RECEIVED)
        return end_with(PP_ENDING_PROBLEM, "hung, or ran without LD_PRELOAD, before Poolproof "
                                           "could take control of it");
    note_libraries(server);
    return (pp_ending){0};
}

void pp_server_stop(pp_server *server) {
    if (!server->process)
        return;
    pid_t trial = server->link->trial;
    if (trial > 1)
        kill(-trial, SIGKILL);
    kill(server->process, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(server->process, NULL, 0));
    pp_shm_list_remove(&server->link->shm_files, 0);
    close(server->socket);
    server->process = 0;
}

/* A process that has the probe answers the first signal with its threads' stacks. */
static reply cut_off(const pp_server *server, int *status) {
    reply answer = REPLY_LATE;
    pid_t process = busy_process(server->link);
    if (process > 1 && !server->bare) {
        kill(process, PP_SIGNAL_TIMEOUT);
        answer = receive(server, GRACE_SECONDS, status);
    }
    while (answer == REPLY_LATE || answer == REPLY_STALLED) {
        if ((process = server->link->trial) > 1)
            kill(process, SIGKILL);
        answer = receive(server, GRACE_SECONDS, status);
    }
    return answer;
}

static pp_ending run_trial(pp_server *server, double timeout) {
    const pp_link *link = server->link;
    pp_ending ending = {0};
    double began = pp_clock_seconds(CLOCK_MONOTONIC);
    reply answer = send(server->socket, "", 1, MSG_NOSIGNAL) == 1
                       ? receive(server, timeout, &ending.status)
                       : REPLY_NEVER;
    if (answer == REPLY_LATE || answer == REPLY_STALLED) {
        ending.kind = answer == REPLY_LATE ? PP_ENDING_LATE : PP_ENDING_STALLED;
        answer = cut_off(server, &ending.status);
    }
    ending.seconds = pp_clock_seconds(CLOCK_MONOTONIC) - began;
    /* What a trial has already reported stands, whatever happens to its process next. */
    if (answer == REPLY_NEVER &&
        !(link->finding.complete && link->finding.kind != PP_FINDING_CHECK))
        return explain_silence(server, "ended or stopped answering between two runs");
    if (link->fork_error)
        return end_with(PP_ENDING_REFUSED, "cannot start a process for the next run: %s",
                        strerror(link->fork_error));
    return ending;
}

pp_ending pp_server_run(pp_server *server, const char *flag, double timeout) {
    pp_link *link = server->link;
    pp_finding_clear(&link->finding);
    pp_finding_clear(&link->child_finding);
    link->news = (pp_news){0};
    link->exec_error = 0;
    if (ftruncate(server->output, 0) != 0)
        return end_with(PP_ENDING_REFUSED, "cannot clear the last output: %s", strerror(errno));
    pp_ending ending = server->process ? (pp_ending){0} : start(server, flag, timeout);
    if (ending.kind == PP_ENDING_STATUS)
        ending = run_trial(server, timeout);
    /* The program itself has been found by now. */
    if (link->exec_error)
        ending = end_with(PP_ENDING_PROBLEM, "cannot be run: %s",
                          link->exec_error == ENOENT
                              ? "its interpreter or loader is missing, or its #! line ends in CRLF"
                              : strerror(link->exec_error));
    if (ending.kind >= PP_ENDING_ABANDONED)
        pp_server_stop(server);
    return ending;
}

char *pp_server_output(const pp_server *server, size_t limit) {
    size_t size = (size_t)lseek(server->output, 0, SEEK_END);
    size_t length = MIN(size, MIN(limit, OUTPUT_KEPT));
    char *text = g_malloc0(length + 1);
    ssize_t got = pread(server->output, text, length, (off_t)(size - length));
    for (char *nul = text; got > 0 && (nul = memchr(nul, 0, (size_t)(text + got - nul)));)
        *nul = ' ';
    return text;
}
