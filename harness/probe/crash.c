#include "probe/crash.h"

#include "probe/ending.h"
#include "probe/finding.h"
#include "probe/heap.h"
#include "probe/interpose/real.h"
#include "probe/kernel.h"
#include "probe/schedule.h"
#include "probe/thread_stacks.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#if defined(__x86_64__)
#define REGISTERS(machine) ((machine)->gregs)
#define PROGRAM_COUNTER(machine) ((machine)->gregs[REG_RIP])
#define STACK_POINTER(machine) ((machine)->gregs[REG_RSP])
#else
#define REGISTERS(machine) ((machine)->regs)
#define PROGRAM_COUNTER(machine) ((machine)->pc)
#define STACK_POINTER(machine) ((machine)->sp)
#endif

static const struct {
    int number;
    const char *name;
} fatal_signals[] = {
    {SIGSEGV, "SIGSEGV (segmentation fault)"},
    {SIGBUS, "SIGBUS (bus error)"},
    {SIGILL, "SIGILL (illegal instruction)"},
    {SIGFPE, "SIGFPE (arithmetic error)"},
    {SIGABRT, "SIGABRT (abort)"},
    {SIGTRAP, "SIGTRAP (trap)"},
    {SIGSYS, "SIGSYS (bad system call)"},
};

static _Thread_local sigjmp_buf *volatile attempt;
static bool installed;
static long watched_process; /* 0 while exit is allowed */

static bool in_a_register(const mcontext_t *machine, uint64_t filling) {
    for (size_t i = 0; i < sizeof REGISTERS(machine) / sizeof REGISTERS(machine)[0]; i++)
        if ((uint64_t)REGISTERS(machine)[i] >> 16 == filling >> 16)
            return true;
    return false;
}

/* Only small addresses are given: others differ from run to run, and tell a reader nothing. */
static void describe_access(const siginfo_t *signal, const mcontext_t *machine, char *text,
                            size_t size) {
    const uintptr_t near = 64 << 10;
    uintptr_t address = (uintptr_t)signal->si_addr;
    if ((signal->si_signo != SIGSEGV && signal->si_signo != SIGBUS) || signal->si_code <= 0)
        return;
    if (address < near && signal->si_code != SI_KERNEL)
        snprintf(text, size, " at address 0x%zx", (size_t)address);
    else if (address - (uintptr_t)STACK_POINTER(machine) + near < 2 * near)
        snprintf(text, size, ": stack overflow");
    else if (in_a_register(machine, PP_HEAP_POISON))
        snprintf(text, size, ", probably by a pointer read from a freed block");
    else if (in_a_register(machine, PP_HEAP_JUNK))
        snprintf(text, size, ", probably by a pointer read from an uninitialised block");
}

/* After a call through a bad pointer there is no code to unwind from, so return from it. */
static void undo_wild_call(const siginfo_t *signal, mcontext_t *machine) {
    if (signal->si_signo != SIGSEGV || signal->si_code <= 0 ||
        (uintptr_t)signal->si_addr != (uintptr_t)PROGRAM_COUNTER(machine))
        return;
#if defined(__x86_64__)
    PROGRAM_COUNTER(machine) = *(const greg_t *)STACK_POINTER(machine) - 1;
    STACK_POINTER(machine) += sizeof(greg_t);
#else
    PROGRAM_COUNTER(machine) = machine->regs[30] - 4;
#endif
}

bool pp_crash_attempt(bool (*function)(void *context), void *context) {
    sigjmp_buf back;
    if (sigsetjmp(back, 0)) {
        attempt = NULL;
        return false;
    }
    attempt = &back;
    bool result = function(context);
    attempt = NULL;
    return result;
}

static void on_fatal_signal(int number, siginfo_t *signal, void *context) {
    if (attempt && signal->si_code > 0)
        siglongjmp(*attempt, 1);
    pp_finding_end_child(number);
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    pp_ending_consider_signal(signal, (const void *)PROGRAM_COUNTER(machine));
    size_t index = 0;
    while (fatal_signals[index].number != number)
        index++;
    char detail[80] = "";
    describe_access(signal, machine, detail, sizeof detail);
    undo_wild_call(signal, machine);
    pp_finding_begin(PP_FINDING_CRASH, NULL, NULL, "crashed with %s%s", fatal_signals[index].name,
                     detail);
    pp_stack stack;
    pp_stack_capture_interrupted(&stack);
    pp_thread_stacks_note("", &stack, " crashed at");
    pp_finding_end();
}

/* A process that hangs in waitpid says little: the hang is in its child. */
static void call_child(void) {
    pp_finding *finding = pp_finding_current();
    long child = finding->forked;
    siginfo_t state = {0};
    if (!child ||
        pp_kernel_call(SYS_waitid, P_PID, child, &state, WEXITED | WNOHANG | WNOWAIT) != 0 ||
        state.si_pid)
        return;
    pp_kernel_call(SYS_kill, child, PP_SIGNAL_TIMEOUT);
    uint64_t deadline = pp_kernel_now() + PP_SECOND / 2;
    while (finding->forked && pp_kernel_now() < deadline)
        pp_kernel_sleep(PP_MILLISECOND);
}

static void on_timeout(int number, siginfo_t *signal, void *context) {
    (void)number;
    (void)context;
    if (pp_finding_begun())
        return;
    pp_thread_stacks_answer();
    pp_finding *finding = pp_finding_current();
    bool for_parent = finding->writer && signal->si_pid == finding->writer &&
                      finding->forked == pp_kernel_call(SYS_getpid);
    if (finding->writer && !finding->complete && !for_parent)
        return;
    if (!for_parent)
        pp_finding_begin(PP_FINDING_TIMEOUT, NULL, NULL, "timed out");
    pp_stack stack;
    pp_stack_capture_interrupted(&stack);
    pp_thread_stacks_note(for_parent ? "in a forked child, " : "", &stack, "");
    if (for_parent) {
        finding->forked = 0;
        pp_finding_leave(EXIT_FAILURE);
    }
    call_child();
    pp_finding_end();
}

bool pp_crash_is_watched(void) {
    return watched_process == pp_kernel_call(SYS_getpid);
}

static void report_exit(const char *function, int status) {
    if (!pp_crash_is_watched())
        return;
    pp_ending_consider_exit(status);
    pp_finding_begin(PP_FINDING_CRASH, NULL, NULL, "%s(%d) was called before the case had ended",
                     function, status);
    pp_thread_stacks_note("", pp_stack_here(), " exited at");
    pp_finding_end();
}

static void on_exit_call(int status, void *unused) {
    (void)unused;
    report_exit("exit", status);
}

void _exit(int status) {
    report_exit("_exit", status);
    pp_finding_leave(status);
}

void _Exit(int status) {
    report_exit("_Exit", status);
    pp_finding_leave(status);
}

static void announce_child(void) {
    if (watched_process && watched_process == pp_kernel_call(SYS_getppid))
        pp_finding_current()->forked = (int32_t)pp_kernel_call(SYS_getpid);
}

static void install(void) {
    /* SA_NODEFER: a crash while reporting one must come back, to end the process in good order. */
    struct sigaction action = {.sa_sigaction = on_fatal_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    for (size_t i = 0; i < sizeof fatal_signals / sizeof fatal_signals[0]; i++)
        sigaction(fatal_signals[i].number, &action, NULL);
    action.sa_sigaction = on_timeout;
    /* Not through ThreadSanitizer, which holds a signal back until the thread's wait is over. */
    PP_ORIGINAL(sigaction)(PP_SIGNAL_TIMEOUT, &action, NULL);
    uint64_t timeout_signal = UINT64_C(1) << (PP_SIGNAL_TIMEOUT - 1);
    pp_kernel_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &timeout_signal, NULL, sizeof timeout_signal);
    pp_crash_prepare_thread();
    on_exit(on_exit_call, NULL);
    pthread_atfork(NULL, NULL, announce_child);
}

void pp_finding_attach(pp_finding *finding) {
    pp_program_attaches(finding);
    pp_finding_choose(finding);
    watched_process = pp_kernel_call(SYS_getpid);
    if (!installed)
        install();
    installed = true;
}

void pp_finding_allow_exit(void) {
    watched_process = 0;
}
