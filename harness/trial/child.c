#include "trial/child.h"

#include "probe/kernel.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void *pp_child_share(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        abort();
    return memory;
}

/* SIGCHLD must be blocked. Returns false if the child is still running at the deadline. */
static bool await_end(pid_t child, uint64_t deadline, int *status) {
    const uint64_t child_signal = UINT64_C(1) << (SIGCHLD - 1);
    for (;;) {
        uint64_t now = pp_kernel_now();
        struct timespec left = pp_kernel_timespec(now < deadline ? deadline - now : 0);
        pp_kernel_call(SYS_rt_sigtimedwait, &child_signal, NULL, &left, sizeof child_signal);
        if (waitpid(child, status, WNOHANG) != 0)
            return true;
        if (now >= deadline)
            return false;
    }
}

static void watch(pid_t child, pp_finding *finding, double timeout) {
    int status = 0;
    uint64_t deadline = pp_kernel_now() + (uint64_t)(timeout * (double)PP_SECOND);
    bool late = !await_end(child, deadline, &status);
    if (late) {
        kill(child, PP_SIGNAL_TIMEOUT);
        if (!await_end(child, pp_kernel_now() + PP_CHILD_GRACE * PP_SECOND, &status)) {
            kill(child, SIGKILL);
            while (waitpid(child, &status, 0) < 0 && errno == EINTR)
                continue;
        }
    }
    if (finding->kind != PP_FINDING_NONE || status == 0)
        return;
    if (late)
        pp_finding_set(finding, PP_FINDING_TIMEOUT, "timed out, and gave no stacks when asked");
    else if (WIFSIGNALED(status))
        pp_finding_set(finding, PP_FINDING_CRASH, "killed by signal %d (%s)", WTERMSIG(status),
                       strsignal(WTERMSIG(status)));
    else
        pp_finding_set(finding, PP_FINDING_CRASH, "exited with status %d", WEXITSTATUS(status));
}

pp_finding_kind pp_child_run(void (*function)(void *context), void *context, pp_finding *finding,
                             double timeout) {
    sigset_t child_signal, outer;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, &outer);
    pp_finding_clear(finding);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &outer, NULL);
        pp_finding_attach(finding);
        function(context);
        fflush(stdout);
        pp_finding_leave(EXIT_SUCCESS);
    }
    if (child < 0)
        pp_finding_set(finding, PP_FINDING_INCONCLUSIVE, "cannot fork a trial: %s",
                       strerror(errno));
    else
        watch(child, finding, timeout);
    sigprocmask(SIG_SETMASK, &outer, NULL);
    return finding->kind;
}
