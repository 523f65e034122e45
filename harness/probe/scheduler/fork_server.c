/* The probe's side of `poolproof explore`: a fork server that stops the program before its own
 * constructors and main function, and the steps that a process takes on its way out. */
#include "probe/crash.h"
#include "probe/heap.h"
#include "probe/interpose/real.h"
#include "probe/kernel.h"
#include "probe/owner.h"
#include "probe/scheduler/explorer_link.h"
#include "probe/scheduler/turn.h"
#include "probe/shm_watch.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

typedef int main_function(int argc, char **argv, char **environment);

int __libc_start_main(main_function *main, int argc, char **argv, void (*start)(void),
                      void (*finish)(void), void (*finish_loader)(void), void *stack_end);

static main_function *program_main;
static pid_t trial_process; /* 0 outside a trial */

static void step_to_exit(const char *what, uintptr_t caller) {
    if (trial_process == getpid())
        pp_turn_call((pp_step){PP_STEP_EXIT, what, NULL, caller, false});
}

/* Other threads go on running while destructors do, and for a moment after. */
static void after_destructors(int status, void *unused) {
    (void)unused;
    if (status == 0)
        step_to_exit("ends the process, having run its destructors", 0);
    if (!*pp_controlled || trial_process != getpid())
        return;
    pp_heap_verify();
    if (status & 0xff) {
        pp_finding_begin(PP_FINDING_CHECK, NULL, NULL, "exited with status %d", status & 0xff);
        pp_finding_note(pp_stack_here(), "thread %u ended the process",
                        pp_self ? pp_self->number : 0);
        pp_finding_end();
    }
}

PP_INTERPOSER void exit(int status) {
    if (status == 0)
        step_to_exit("calls exit", PP_CALLER);
    PP_REAL(exit)(status);
    __builtin_unreachable();
}

static int run_main(int argc, char **argv, char **environment) {
    int status = program_main(argc, argv, environment);
    if (status == 0)
        step_to_exit("returns from main", 0);
    return status;
}

static void attach(pp_link *link) {
    pp_finding_attach(&link->finding);
    pp_finding_allow_exit();
    on_exit(after_destructors, NULL);
}

static void begin_trial(pp_link *link) {
    trial_process = getpid();
    pp_finding_keep_from_children();
    pp_schedule_start(&link->schedule);
    pp_owner_swap(PP_OWNER_OTHER);
}

static int await_trial(pp_link *link, pid_t trial) {
    int status = 0;
    link->trial = trial;
    while (waitpid(trial, &status, 0) < 0 && errno == EINTR)
        continue;
    kill(-trial, SIGKILL); /* whatever it started must not run into the next */
    pp_shm_remove_since(0);
    link->trial = 0;
    return status;
}

/* Returns in each trial's process. */
static void serve(pp_link *link, int socket) {
    attach(link);
    pp_stack_share_with_children();
    pp_schedule_prepare();
    int status = 0;
    for (char request; send(socket, &status, sizeof status, MSG_NOSIGNAL) == sizeof status &&
                       TEMP_FAILURE_RETRY(read(socket, &request, 1)) == 1;) {
        pid_t trial = fork();
        if (trial == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            setpgid(0, 0);
            link->trial = getpid();
            pp_kernel_call(SYS_close, socket);
            begin_trial(link);
            return;
        }
        link->fork_error = trial < 0 ? errno : 0;
        status = trial < 0 ? 0 : await_trial(link, trial);
    }
    pp_finding_leave(EXIT_SUCCESS);
}

static bool has_sanitizer(void) {
    return dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path");
}

void pp_serve_explorer(void) {
    static atomic_flag called = ATOMIC_FLAG_INIT;
    const char *text = atomic_flag_test_and_set(&called) ? NULL : getenv(PP_LINK_VARIABLE);
    if (!text)
        return;
    char *rest;
    int memory = (int)strtol(text, &rest, 10);
    int socket = *rest == ',' ? (int)strtol(rest + 1, NULL, 10) : -1;
    pp_link *link = mmap(NULL, sizeof *link, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (link == MAP_FAILED)
        return;
    pp_shm_watch(&link->shm_files);
    int32_t none = 0;
    if (has_sanitizer()) {
        link->sanitized = true;
        pp_finding_leave(EXIT_FAILURE);
    } else if (atomic_compare_exchange_strong(&link->server, &none, getpid())) {
        serve(link, socket);
    } else if (link->trial == getpid()) {
        /* A wrapper such as env has become the real program, and the schedule starts over. */
        pp_schedule_clear_results(&link->schedule);
        attach(link);
        begin_trial(link);
    } else {
        pp_the_run.schedule = &link->schedule; /* to say so, if this child starts threads */
    }
}

PP_INTERPOSER int __libc_start_main(main_function *main, int argc, char **argv, void (*start)(void),
                                    void (*finish)(void), void (*finish_loader)(void),
                                    void *stack_end) {
    __typeof__(&__libc_start_main) original = PP_ORIGINAL(__libc_start_main);
    pp_serve_explorer();
    program_main = main;
    return original(trial_process ? run_main : main, argc, argv, start, finish, finish_loader,
                    stack_end);
}
