#include "worker/watch.h"

#include "probe/kernel.h"
#include "probe/shm_watch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t awaited;

/* With no case running, whatever this process has started is in its own group. */
static void on_terminate(int number) {
    (void)number;
    /* NOLINTNEXTLINE(bugprone-signal-handler): it calls only lstat, unlink and rmdir */
    pp_shm_remove_since(0);
    kill(0, SIGKILL);
}

void pp_watch_install(void) {
    /* However this process was started, the group that it kills must be its own. */
    setpgid(0, 0);
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    signal(SIGTERM, on_terminate);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    /* The supervisor may have died before that took hold. */
    struct pollfd supervisor = {.fd = PP_WORKER_SOCKET};
    if (poll(&supervisor, 1, 0) > 0)
        pp_watch_quit();
    /* Orphans come to us, even those that have left their case's group. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    /* A sweep may crash hundreds of times, and `replay --gdb` shows more than a core does. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

static bool is_child(const char *process) {
    char path[300], status[512];
    snprintf(path, sizeof path, "/proc/%s/stat", process);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, status, sizeof status - 1);
    close(file);
    status[length > 0 ? length : 0] = '\0';
    const char *name_end = strrchr(status, ')');
    return name_end && strlen(name_end) > strlen(") S ") &&
           strtol(name_end + strlen(") S "), NULL, 10) == getpid();
}

/* A child's id cannot be reused until we reap it, so this hits no stranger. */
static bool kill_children(void) {
    DIR *processes = opendir("/proc");
    if (!processes)
        return false;
    bool killed = false;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0 && is_child(entry->d_name))
            killed |= kill(process, SIGKILL) == 0;
    }
    closedir(processes);
    return killed;
}

static void end_descendants(void) {
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (reaped > 0)
            continue;
        if (!kill_children())
            return;
        waitpid(-1, NULL, 0);
    }
}

void pp_watch_quit(void) {
    end_descendants();
    pp_shm_remove_since(0);
    kill(0, SIGKILL);
    abort();
}

pid_t pp_watch_fork(void) {
    pid_t parent = getpid();
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    pid_t child = fork();
    int error = errno;
    /* Both sides set the group, so that it exists before either goes on. */
    if (child > 0) {
        setpgid(child, child);
        return child;
    }
    if (child == 0) {
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            raise(SIGKILL);
        signal(SIGTERM, SIG_DFL);
        close(PP_WORKER_SOCKET);
    }
    sigprocmask(SIG_UNBLOCK, &awaited, NULL);
    errno = error;
    return child;
}

/* The child stays a zombie, which keeps its group's id from being reused. */
static bool has_ended(pid_t child) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

/* Returns false if the child is still running when the time is up, and sets `*terminated` if this
 * process is told to end. */
static bool await_end(pid_t child, const pp_time_limit *limit, pp_running_clock *clock,
                      bool *terminated) {
    pp_stopwatch watch = {.awake = pp_kernel_now()};
    while (!*terminated && !has_ended(child)) {
        pp_running_seconds(clock, true);
        uint64_t nap = pp_time_limit_nap(limit, &watch, pp_kernel_now(), STDOUT_FILENO);
        if (!nap)
            return false;
        struct timespec span = pp_kernel_timespec(nap);
        *terminated = sigtimedwait(&awaited, NULL, &span) == SIGTERM;
    }
    return true;
}

pp_reply pp_watch_wait(pid_t child, pp_outcome *outcome) {
    bool terminated = false;
    pp_reply reply = {.timed_out =
                          !await_end(child, &outcome->limit, &outcome->clock, &terminated)};
    if (reply.timed_out) {
        kill(child, PP_SIGNAL_TIMEOUT);
        kill(child, SIGCONT);
        await_end(child, &(pp_time_limit){.nanoseconds = PP_WORKER_GRACE * PP_SECOND},
                  &outcome->clock, &terminated);
    }
    kill(-child, SIGKILL);
    kill(child, SIGKILL);
    while (waitpid(child, &reply.wait_status, 0) < 0 && errno == EINTR)
        continue;
    end_descendants();
    if (terminated)
        pp_watch_quit();
    sigprocmask(SIG_UNBLOCK, &awaited, NULL);
    return reply;
}
