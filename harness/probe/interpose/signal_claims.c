/* The program sets and reads its handlers as usual. For a claimed signal they are only kept here,
 * and called for what the claimant turns down. */
#include "probe/interpose/signal_claims.h"

#include "probe/interpose/real.h"
#include "probe/kernel.h"

#include <errno.h>

static const int claimable[] = {SIGSYS, SIGILL, SIGTRAP};

#define CLAIMABLE (sizeof claimable / sizeof *claimable)

static struct claim {
    pp_signal_claimant *claimant;
    struct sigaction programs;
} claims[CLAIMABLE];

static struct claim *claim_of(int number) {
    for (size_t index = 0; index < CLAIMABLE; index++)
        if (claimable[index] == number)
            return &claims[index];
    return NULL;
}

static void pass_on(struct claim *claim, int number, siginfo_t *signal, void *context) {
    struct sigaction action = claim->programs;
    bool from_kernel = signal->si_code > 0;
    if (action.sa_handler == SIG_IGN && !from_kernel)
        return;
    if (action.sa_handler == SIG_IGN || action.sa_handler == SIG_DFL) {
        PP_REAL(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        pp_kernel_call(SYS_tkill, pp_kernel_call(SYS_gettid), number);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        claim->programs.sa_handler = SIG_DFL;
    PP_REAL(pthread_sigmask)(SIG_BLOCK, &action.sa_mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, signal, context);
    else
        action.sa_handler(number);
}

static void on_claimed(int number, siginfo_t *signal, void *context) {
    struct claim *claim = claim_of(number);
    int error = errno;
    bool taken = claim->claimant(signal, context);
    errno = error;
    if (!taken)
        pass_on(claim, number, signal, context);
}

void pp_signals_claim(int number, pp_signal_claimant *claimant) {
    struct claim *claim = claim_of(number);
    if (claim->claimant)
        return;
    claim->claimant = claimant;
    struct sigaction action = {.sa_sigaction = on_claimed,
                               .sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART};
    PP_REAL(sigaction)(number, &action, &claim->programs);
}

void pp_signals_admit_claimed(void) {
    uint64_t set = 0;
    for (size_t index = 0; index < CLAIMABLE; index++)
        set |= UINT64_C(1) << (claimable[index] - 1);
    pp_kernel_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &set, NULL, sizeof set);
}

PP_INTERPOSER int sigaction(int number, const struct sigaction *action,
                            struct sigaction *previous) {
    struct sigaction allowed;
    if (action) {
        allowed = *action;
        for (size_t index = 0; index < CLAIMABLE; index++)
            sigdelset(&allowed.sa_mask, claimable[index]);
    }
    struct claim *claim = claim_of(number);
    if (!claim || !claim->claimant)
        return PP_REAL(sigaction)(number, action ? &allowed : NULL, previous);
    if (previous)
        *previous = claim->programs;
    if (action)
        claim->programs = allowed;
    return 0;
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags) {
    struct sigaction previous;
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, &previous);
    return previous.sa_handler;
}

PP_INTERPOSER sighandler_t signal(int number, sighandler_t handler) {
    return claim_of(number) ? set_handler(number, handler, SA_RESTART)
                            : PP_REAL(signal)(number, handler);
}

/* What `signal` means in strict C. */
PP_INTERPOSER sighandler_t __sysv_signal(int number, sighandler_t handler) {
    return claim_of(number) ? set_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER))
                            : PP_REAL(__sysv_signal)(number, handler);
}
