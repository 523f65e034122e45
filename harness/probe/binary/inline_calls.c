#include "probe/binary/inline_calls.h"

#include "probe/binary/spin_wait.h"
#include "probe/coverage.h"
#include "probe/interpose/futex.h"
#include "probe/interpose/signal_claims.h"
#include "probe/kernel.h"
#include "probe/module.h"

#include <gnu/libc-version.h>
#include <linux/audit.h>
#include <sched.h>
#include <sys/auxv.h>

/* Linux 5.11's names, which older headers lack. */
enum {
    SET_DISPATCH = 59, /* PR_SET_SYSCALL_USER_DISPATCH */
    DISPATCH_ON = 1,   /* PR_SYS_DISPATCH_ON */
    DISPATCHED = 2,    /* SYS_USER_DISPATCH */
    CALL_LENGTH = 2,   /* bytes of the instruction */
};

static pp_range c_library, loader, kernels_library;
static const char *_Atomic obstacle;

/* Once for all forks; but a library's constructor may start the first trial before this one runs.
 */
__attribute__((constructor)) static void find_system_code(void) {
    c_library = pp_module_range((uintptr_t)gnu_get_libc_version());
    loader = pp_module_range(getauxval(AT_BASE));
    kernels_library = pp_module_range(getauxval(AT_SYSINFO_EHDR));
}

/* These act on the stack or the signal state of whoever makes them, so a handler cannot. */
static bool needs_own_context(const siginfo_t *signal) {
    switch (signal->si_syscall) {
    case SYS_clone:
#ifdef SYS_clone3
    case SYS_clone3:
#endif
    case SYS_vfork:
    case SYS_rt_sigreturn:
    case SYS_rt_sigprocmask:
    case SYS_rt_sigaction:
    case SYS_sigaltstack:
        return true;
    default:
        return signal->si_arch != AUDIT_ARCH_X86_64;
    }
}

static bool on_call(const siginfo_t *signal, ucontext_t *context) {
    if (signal->si_code != DISPATCHED)
        return false;
    greg_t *registers = context->uc_mcontext.gregs;
    if (needs_own_context(signal)) {
        pp_inline_calls_release();
        registers[REG_RIP] -= CALL_LENGTH;
        return true;
    }
    const long word[] = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                         registers[REG_R10], registers[REG_R8],  registers[REG_R9]};
    uintptr_t caller = (uintptr_t)registers[REG_RIP];
    long number = signal->si_syscall;
    for (int count = 1; number == SYS_sched_yield && count < pp_steps_for_a_trap(); count++)
        sched_yield();
    registers[REG_RAX] =
        pp_range_holds(loader, caller) || pp_range_holds(kernels_library, caller)
            ? pp_kernel_enter(number, word[0], word[1], word[2], word[3], word[4], word[5])
            : pp_futex_system_call(number, word, pp_coverage_note(caller));
    return true;
}

void pp_inline_calls_trap(void) {
    if (!c_library.end)
        find_system_code();
    pp_signals_claim(SIGSYS, on_call);
    pp_signals_admit_claimed();
    pp_kernel_dispatches =
        pp_kernel_call(SYS_prctl, SET_DISPATCH, DISPATCH_ON, c_library.start,
                       c_library.end - c_library.start, &pp_kernel_dispatches) == 0;
    if (!pp_kernel_dispatches)
        obstacle = "the kernel refuses syscall user dispatch, which traps inline calls";
}

void pp_inline_calls_release(void) {
    if (pp_kernel_dispatches)
        obstacle = "inline calls are not trapped after a raw clone or signal call";
    pp_kernel_dispatches = false;
}

const char *pp_inline_calls_obstacle(void) {
    return obstacle;
}
