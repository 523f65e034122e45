#include "trial/child.h"

#include "probe/crash.h"
#include "probe/fault.h"
#include "probe/interpose/machine_fault.h"
#include "probe/kernel.h"
#include "probe/shm_watch.h"
#include "trial/restart.h"
#include "trial/stall.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Most trials are over by then. */
#define FIRST_LOOK (PP_SECOND / 4)

static const uint64_t child_signal = UINT64_C(1) << (SIGCHLD - 1);

static pid_t (*split)(void) = fork;

void pp_child_skip_fork_handlers(void) {
    split = _Fork;
}

void *pp_child_share(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        abort();
    return memory;
}

typedef enum ending {
    ENDED,
    LATE,
    STALLED
} ending;

static bool has_stalled(pid_t process, const pp_stopwatch *watch, uint64_t *last_look) {
    uint64_t earlier = *last_look;
    *last_look = watch->total > FIRST_LOOK ? pp_stall_look(process) : 0;
    return earlier && earlier == *last_look;
}

/* SIGCHLD must be blocked. */
static ending await_end(pid_t process, pp_child *child, const pp_time_limit *limit, bool looks,
                        int *status) {
    pp_stopwatch watch = {.awake = pp_kernel_now()};
    ending end = LATE;
    for (uint64_t nap, last_look = 0;
         (nap = pp_time_limit_nap(limit, &watch, pp_kernel_now(), STDOUT_FILENO)) && end == LATE;) {
        struct timespec span = pp_kernel_timespec(nap);
        pp_kernel_call(SYS_rt_sigtimedwait, &child_signal, NULL, &span, sizeof child_signal);
        /* One that has just come to rest waits on a futex that is shared, which is no stall. */
        if (child->resting || waitpid(process, status, WNOHANG) != 0)
            end = ENDED;
        else if (looks && has_stalled(process, &watch, &last_look))
            end = STALLED;
    }
    child->seconds += (double)watch.total / (double)PP_SECOND;
    return end;
}

static void kill_and_reap(pid_t process, int *status) {
    kill(process, SIGKILL);
    while (waitpid(process, status, 0) < 0 && errno == EINTR)
        continue;
}

static void stop(pid_t process, pp_child *child, int *status) {
    kill(process, PP_SIGNAL_TIMEOUT);
    if (await_end(process, child, &(pp_time_limit){.nanoseconds = PP_CHILD_GRACE * PP_SECOND},
                  false, status) != ENDED)
        kill_and_reap(process, status);
}

static void watch(pid_t process, pp_child *child) {
    int status = 0;
    ending end = await_end(process, child, &child->limit, child->ends_stalls, &status);
    if (end != ENDED) {
        stop(process, child, &status);
        pp_child_dismiss(child);
    }
    pp_finding *finding = &child->finding;
    if (end == STALLED && finding->kind == PP_FINDING_TIMEOUT) {
        finding->kind = PP_FINDING_DEADLOCK;
        strcpy(finding->message, PP_STALL_MESSAGE);
    }
    if (finding->kind != PP_FINDING_NONE || child->returned)
        return;
    if (end == STALLED)
        pp_finding_set(finding, PP_FINDING_DEADLOCK, PP_STALL_MESSAGE);
    else if (end == LATE)
        pp_finding_set(finding, PP_FINDING_TIMEOUT, "timed out, and gave no stacks when asked");
    else if (pp_killed_from_outside(status))
        pp_finding_set(finding, PP_FINDING_NOT_RUN,
                       "a trial's process was killed by SIG%s from outside",
                       sigabbrev_np(WTERMSIG(status)));
    else if (WIFSIGNALED(status))
        pp_finding_set(finding, PP_FINDING_CRASH, "killed by signal %d (%s)", WTERMSIG(status),
                       strsignal(WTERMSIG(status)));
    else
        pp_finding_set(finding, PP_FINDING_CRASH, "exited with status %d before the case had ended",
                       WEXITSTATUS(status));
}

typedef struct errand {
    void (*function)(void *context);
    void *context;
    bool keeps, stays;
} errand;

static void rest(pp_child *child, pid_t watcher) {
    child->resting = 1;
    pp_kernel_call(SYS_kill, watcher, SIGCHLD);
    while (child->resting)
        pp_kernel_call(SYS_futex, &child->resting, FUTEX_WAIT, 1);
}

static _Noreturn void be_child(pp_child *child, errand job, pid_t watcher) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* The watcher may have died before that took hold. */
    if (getppid() != watcher)
        pp_kernel_call(SYS_exit_group, EXIT_FAILURE);
    pp_finding_attach(&child->finding);
    pp_fault_watch(&child->fault_fired);
    pid_t self = getpid();
    pp_restart_point start = {0};
    child->marking = job.keeps;
    if (job.keeps)
        pp_restart_mark(&start);
    child->marking = 0;
    for (;; rest(child, watcher)) {
        job.function(job.context);
        fflush(stdout);
        /* A process that the function forked may return here too, and does not speak for it. */
        if (getpid() != self)
            break;
        child->returned = 1;
        if (job.stays)
            continue;
        if (!pp_restart_is_possible(&start))
            break;
        child->marking = 1;
        if (!pp_restart(&start))
            break;
    }
    pp_finding_leave(EXIT_SUCCESS);
}

static pid_t wake(pp_child *child) {
    child->resting = 0;
    pp_kernel_call(SYS_futex, &child->resting, FUTEX_WAKE, 1);
    return child->process;
}

static pp_finding_kind run(pp_child *child, errand job) {
    child->returned = child->marking = 0;
    child->seconds = 0;
    pp_finding_clear(&child->finding);
    fflush(stdout);
    uint64_t outer = 0, files = pp_shm_mark();
    pp_kernel_call(SYS_rt_sigprocmask, SIG_BLOCK, &child_signal, &outer, sizeof outer);
    pid_t watcher = getpid(), process = child->resting ? wake(child) : split();
    if (process < 0)
        pp_finding_set(&child->finding, PP_FINDING_NOT_RUN, "cannot start a trial's process: %s",
                       strerror(errno));
    if (process > 0) {
        child->process = process;
        watch(process, child);
        pp_shm_remove_since(files);
    }
    pp_kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &outer, NULL, sizeof outer);
    if (process == 0)
        be_child(child, job, watcher);
    return child->finding.kind;
}

pp_finding_kind pp_child_run(pp_child *child, void (*function)(void *context), void *context) {
    pp_child_dismiss(child);
    return run(child, (errand){function, context, false, false});
}

pp_finding_kind pp_child_run_and_keep(pp_child *child, void (*function)(void *context),
                                      void *context) {
    return run(child, (errand){function, context, true, false});
}

pp_finding_kind pp_child_run_and_stay(pp_child *child, void (*function)(void *context),
                                      void *context) {
    return run(child, (errand){function, context, false, true});
}

void pp_child_dismiss(pp_child *child) {
    if (child->resting)
        kill_and_reap(child->process, NULL);
    child->resting = 0;
}
