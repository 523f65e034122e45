#include "probe/scheduler/kernel_view.h"

#include "probe/kernel.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

/* The C library's calls are cancellation points, and the ledger watches them. */
static void read_file(char *text, size_t size, pid_t thread, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", thread, name);
    long file = pp_kernel_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long length = pp_kernel_call(SYS_read, file, text, size - 1);
    pp_kernel_call(SYS_close, file);
    text[length > 0 ? length : 0] = '\0';
}

/* Field `number` of the thread's line in /proc, counted from its state. Empty without /proc. */
static const char *status_field(char *text, size_t size, pid_t thread, int number) {
    read_file(text, size, thread, "stat");
    const char *field = strrchr(text, ')');
    for (int index = 0; field && index <= number; index++)
        field = strchr(field + 1, ' ');
    return field ? field + 1 : "";
}

bool pp_has_unknown_threads(void) {
    enum {
        THREAD_COUNT = 17,
        LOOKS = 50
    };
    pid_t process = (pid_t)pp_kernel_call(SYS_getpid);
    const pp_thread *first = pp_the_run.live[0];
    /* The main thread is counted even after it has ended. So is the caller. */
    long known =
        pp_the_run.live_count + (first->id != process) + (pp_self->ended && pp_self->id != process);
    char text[512];
    for (int look = 0; look < LOOKS; look++) {
        if (strtol(status_field(text, sizeof text, process, THREAD_COUNT), NULL, 10) <= known)
            return false;
        pp_kernel_sleep(PP_MILLISECOND << look / 10); /* one of ours may be on its way out */
    }
    return true;
}

static uint64_t read_clock(clockid_t clock) {
    struct timespec used = {0};
    pp_kernel_call(SYS_clock_gettime, clock, &used);
    return (uint64_t)used.tv_sec * PP_SECOND + (uint64_t)used.tv_nsec;
}

clockid_t pp_clock_of(pid_t thread) {
    return (clockid_t)(~(unsigned)thread << 3 | 6);
}

uint64_t pp_time_used_by(pid_t thread) {
    return read_clock(pp_clock_of(thread));
}

uint64_t pp_time_used(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

bool pp_sleeps_in_kernel(pid_t thread, long *call) {
    char text[512];
    if (*status_field(text, sizeof text, thread, 0) != 'S')
        return false;
    read_file(text, sizeof text, thread, "syscall");
    *call = text[0] >= '0' && text[0] <= '9' ? strtol(text, NULL, 10) : -1;
    return true;
}

bool pp_has_child(void) {
    siginfo_t child = {0};
    return pp_kernel_call(SYS_waitid, P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

bool pp_has_signal_handler(void) {
    static const int numbers[] = {SIGALRM, SIGVTALRM, SIGPROF, SIGUSR1, SIGUSR2, SIGCHLD, SIGIO};
    for (size_t index = 0; index < sizeof numbers / sizeof numbers[0]; index++) {
        struct sigaction action;
        if (sigaction(numbers[index], NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
            action.sa_handler != SIG_IGN)
            return true;
    }
    return false;
}
