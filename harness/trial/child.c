#include "trial/child.h"

#include "probe/fault.h"
#include "probe/kernel.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const uint64_t child_signal = UINT64_C(1) << (SIGCHLD - 1);

void *pp_child_share(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        abort();
    return memory;
}

/* SIGCHLD must be blocked. Returns false if the process is still running at the deadline. */
static bool await_end(pid_t process, const _Atomic uint64_t *deadline, int *status) {
    for (;;) {
        uint64_t now = pp_kernel_now(), end = *deadline;
        struct timespec left = pp_kernel_timespec(now < end ? end - now : 0);
        pp_kernel_call(SYS_rt_sigtimedwait, &child_signal, NULL, &left, sizeof child_signal);
        if (waitpid(process, status, WNOHANG) != 0)
            return true;
        if (now >= end)
            return false;
    }
}

static void stop(pid_t process, int *status) {
    kill(process, PP_SIGNAL_TIMEOUT);
    const _Atomic uint64_t deadline = pp_kernel_now() + PP_CHILD_GRACE * PP_SECOND;
    if (await_end(process, &deadline, status))
        return;
    kill(process, SIGKILL);
    while (waitpid(process, status, 0) < 0 && errno == EINTR)
        continue;
}

static void watch(pid_t process, pp_child *child) {
    int status = 0;
    bool late = !await_end(process, &child->deadline, &status);
    if (late)
        stop(process, &status);
    pp_finding *finding = &child->finding;
    if (finding->kind != PP_FINDING_NONE || child->returned)
        return;
    if (late)
        pp_finding_set(finding, PP_FINDING_TIMEOUT, "timed out, and gave no stacks when asked");
    else if (WIFSIGNALED(status))
        pp_finding_set(finding, PP_FINDING_CRASH, "killed by signal %d (%s)", WTERMSIG(status),
                       strsignal(WTERMSIG(status)));
    else
        pp_finding_set(finding, PP_FINDING_CRASH, "exited with status %d before the case had ended",
                       WEXITSTATUS(status));
}

static _Noreturn void be_child(pp_child *child, void (*function)(void *context), void *context) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pp_finding_attach(&child->finding);
    pp_fault_watch(&child->fault_fired);
    pid_t self = getpid();
    function(context);
    fflush(stdout);
    /* A process that the function forked may return here too, and does not speak for it. */
    if (getpid() == self)
        child->returned = 1;
    pp_finding_leave(EXIT_SUCCESS);
}

pp_finding_kind pp_child_run(pp_child *child, void (*function)(void *context), void *context) {
    child->returned = child->fault_fired = 0;
    pp_finding_clear(&child->finding);
    fflush(stdout);
    uint64_t outer = 0;
    pp_kernel_call(SYS_rt_sigprocmask, SIG_BLOCK, &child_signal, &outer, sizeof outer);
    pid_t process = fork();
    if (process < 0)
        pp_finding_set(&child->finding, PP_FINDING_INCONCLUSIVE, "cannot fork a trial: %s",
                       strerror(errno));
    if (process > 0)
        watch(process, child);
    pp_kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &outer, NULL, sizeof outer);
    if (process == 0)
        be_child(child, function, context);
    return child->finding.kind;
}
