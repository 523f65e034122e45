/* Keeps the probe's own signals deliverable. Many pools block every signal in their workers, and a
 * hang there must still be reported with each thread's stack. */
#include "probe/finding.h"
#include "probe/interpose/real.h"

#include <errno.h>

PP_INTERPOSER int pthread_sigmask(int how, const sigset_t *set, sigset_t *previous) {
    sigset_t allowed;
    if (set && how != SIG_UNBLOCK) {
        allowed = *set;
        sigdelset(&allowed, PP_SIGNAL_TIMEOUT);
        /* The kernel answers a fault whose signal is blocked by killing without a handler. */
        static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGSYS, SIGTRAP};
        for (size_t index = 0; index < sizeof faults / sizeof *faults; index++)
            sigdelset(&allowed, faults[index]);
        set = &allowed;
    }
    return PP_REAL(pthread_sigmask)(how, set, previous);
}

PP_INTERPOSER int sigprocmask(int how, const sigset_t *set, sigset_t *previous) {
    int error = pthread_sigmask(how, set, previous);
    if (error)
        errno = error;
    return error ? -1 : 0;
}
