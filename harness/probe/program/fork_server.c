/* The probe's way into a checked program: a fork server that stops it before its own constructors
 * and main function. */
#include "probe/interpose/real.h"
#include "probe/kernel.h"
#include "probe/memory/loaded_code.h"
#include "probe/program/role.h"
#include "probe/schedule.h"
#include "probe/shm_watch.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    FEW_TRIALS = 4
};

int __libc_start_main(pp_main_function *main, int argc, char **argv, void (*start)(void),
                      void (*finish)(void), void (*finish_loader)(void), void *stack_end);

static double seconds_in(struct timeval span) {
    return (double)span.tv_sec + (double)span.tv_usec / 1e6;
}

static int await_trial(pp_link *link, pid_t trial) {
    int status = 0;
    struct rusage used = {0};
    while (wait4(trial, &status, 0, &used) < 0 && errno == EINTR)
        continue;
    kill(-trial, SIGKILL); /* whatever it started must not run into the next */
    pp_shm_remove_since(0);
    link->seconds += seconds_in(used.ru_utime) + seconds_in(used.ru_stime);
    link->trial = 0;
    return status;
}

/* As fork, but the child returns only once the link names it as the trial. */
static pid_t fork_trial(pp_link *link, int socket) {
    pid_t server = getpid(), child = fork();
    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* The server may have died before that took hold. */
    if (getppid() != server)
        pp_finding_leave(EXIT_FAILURE);
    setpgid(0, 0);
    pp_kernel_call(SYS_close, socket);
    for (pid_t self = getpid(), named; (named = link->trial) != self;)
        pp_kernel_call(SYS_futex, &link->trial, FUTEX_WAIT, named);
    return 0;
}

/* Returns in each trial's process. A fork takes nearly as long as a short trial, so once trials
 * prove to be many, each is forked while the one before it runs. */
static void serve(pp_link *link, int socket) {
    pp_stack_share_with_children();
    pp_schedule_prepare();
    pp_code_bind_calls();
    int status = 0;
    pid_t next = -1;
    char request;
    for (uint64_t served = 0; send(socket, &status, sizeof status, MSG_NOSIGNAL) == sizeof status &&
                              TEMP_FAILURE_RETRY(read(socket, &request, 1)) == 1;
         served++) {
        pid_t trial = next > 0 ? next : fork_trial(link, socket);
        if (trial == 0)
            return;
        link->fork_error = trial < 0 ? errno : 0;
        status = 0;
        if (trial < 0)
            continue;
        link->trial = trial;
        pp_kernel_call(SYS_futex, &link->trial, FUTEX_WAKE, INT_MAX);
        if (served >= FEW_TRIALS && (next = fork_trial(link, socket)) == 0)
            return;
        status = await_trial(link, trial);
    }
    pp_finding_leave(EXIT_SUCCESS);
}

static bool has_sanitizer(void) {
    return dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path");
}

static pp_link *map_link(long memory) {
    struct stat status;
    if (fstat((int)memory, &status) != 0 || status.st_size != sizeof(pp_link))
        return NULL;
    void *link = mmap(NULL, sizeof(pp_link), PROT_READ | PROT_WRITE, MAP_SHARED, (int)memory, 0);
    return link == MAP_FAILED ? NULL : link;
}

/* A wrapper may have closed the descriptors that it did not know. */
static pp_link *find_link(const char *text, int *socket) {
    char *rest;
    pp_link *link = map_link(strtol(text, &rest, 10));
    *socket = *rest == ',' ? (int)strtol(rest + 1, &rest, 10) : -1;
    if (link || *rest != ',')
        return link;
    long memory = pp_kernel_call(SYS_openat, AT_FDCWD, rest + 1, O_RDWR | O_CLOEXEC);
    link = map_link(memory);
    pp_kernel_call(SYS_close, memory);
    return link;
}

static void join_checker(void) {
    static atomic_flag called = ATOMIC_FLAG_INIT;
    const char *text = atomic_flag_test_and_set(&called) ? NULL : getenv(PP_LINK_VARIABLE);
    int socket;
    pp_link *link = text ? find_link(text, &socket) : NULL;
    if (!link)
        return;
    if (has_sanitizer()) {
        link->sanitized = true;
        pp_finding_leave(EXIT_FAILURE);
    }
    pp_shm_watch(&link->shm_files);
    int32_t none = 0;
    bool serves = atomic_compare_exchange_strong(&link->server, &none, getpid());
    if (serves && link->errand.in_place)
        link->trial = getpid();
    /* A wrapper such as env keeps its process as it becomes the real program. */
    bool first = serves || link->trial == getpid();
    pp_role_prepare(link, first);
    if (serves && !link->errand.in_place)
        serve(link, socket);
    pp_role_begin();
}

void pp_program_starts_thread(void) {
    join_checker();
    pp_role_note_thread();
}

PP_INTERPOSER int __libc_start_main(pp_main_function *main, int argc, char **argv,
                                    void (*start)(void), void (*finish)(void),
                                    void (*finish_loader)(void), void *stack_end) {
    __typeof__(&__libc_start_main) original = PP_ORIGINAL(__libc_start_main);
    join_checker();
    return original(pp_role_wrap_main(main), argc, argv, start, finish, finish_loader, stack_end);
}
