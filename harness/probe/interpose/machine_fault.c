#include "probe/interpose/machine_fault.h"

#include "probe/crash.h"
#include "probe/finding.h"
#include "probe/interpose/real.h"
#include "probe/schedule.h"

#include <string.h>

/* No scenario needs more than this, so a backend that wants it is to blame for being refused. */
#define MOST_BYTES (UINT64_C(2) << 30)
enum {
    MOST_OBJECTS = 900
};

void pp_machine_refused(pp_resource resource, size_t bytes) {
    pp_ledger_count held = pp_ledger_read(resource);
    if (bytes && bytes < MOST_BYTES && held.bytes < MOST_BYTES - bytes)
        pp_finding_excuse("the machine refused memory (see ulimit -v and -d)");
    else if (!bytes && held.live < MOST_OBJECTS)
        pp_finding_excuse(resource == PP_RESOURCE_THREAD
                              ? "the machine refused a thread or a process (see ulimit -u and -v, "
                                "and the cgroup's pids.max)"
                              : "the machine refused a file descriptor (see ulimit -n)");
}

PP_INTERPOSER pid_t fork(void) {
    pid_t child = PP_ORIGINAL(fork)();
    if (child < 0)
        pp_machine_refused(PP_RESOURCE_THREAD, 0);
    return child;
}

/* Its watcher could not tell this end from one that came from outside. */
static void report_if_fatal(int number) {
    struct sigaction action;
    sigset_t blocked;
    if (pp_owner_get() == PP_OWNER_HARNESS || !pp_crash_is_watched() ||
        !pp_is_outside_signal(number) || sigaction(number, NULL, &action) != 0 ||
        action.sa_handler != SIG_DFL || pthread_sigmask(SIG_BLOCK, NULL, &blocked) != 0 ||
        sigismember(&blocked, number))
        return;
    pp_finding_begin(PP_FINDING_CRASH, NULL, NULL, "sent SIG%s to its own process",
                     sigabbrev_np(number));
    pp_finding_note(pp_stack_here(), "sent at");
    pp_finding_end();
}

PP_INTERPOSER int raise(int number) {
    pp_schedule_note_signal(number);
    report_if_fatal(number);
    return PP_ORIGINAL(raise)(number);
}

PP_INTERPOSER int kill(pid_t process, int number) {
    pp_schedule_note_signal(number);
    if (process == 0 || process == getpid())
        report_if_fatal(number);
    return PP_ORIGINAL(kill)(process, number);
}
