/* Waits that are made by a library's own system call instructions. */
#include "specimen.h"

#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__

static _Atomic int flag, sleeping;

static long call_inline(long number, long first, long second, long third, long fourth) {
    register long r10 __asm__("r10") = fourth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
}

static void wait_for_flag(void) {
    while (!flag)
        call_inline(SYS_futex, (long)&flag, FUTEX_WAIT_PRIVATE, 0, 0);
}

static void wake_and_raise(void) {
    flag = !buggy;
    call_inline(SYS_futex, (long)&flag, FUTEX_WAKE_PRIVATE, 1, 0);
    flag = 1;
}

SPECIMEN(inline_calls, woken_before_the_flag) {
    race(wait_for_flag, wake_and_raise);
}

static void yield_until_raised(void) {
    while (!flag)
        call_inline(SYS_sched_yield, 0, 0, 0, 0);
}

static void sleep_and_raise(void) {
    int64_t start = nanoseconds();
    call_inline(SYS_nanosleep, (long)&(struct timespec){.tv_sec = 1}, 0, 0, 0);
    assert(nanoseconds() - start >= 1000000000);
    flag = !buggy;
}

SPECIMEN(inline_calls, raw_yield_and_sleep) {
    race(yield_until_raised, sleep_and_raise);
}

static void count_signal(int number) {
    (void)number;
    sleeping += call_inline(SYS_getpid, 0, 0, 0, 0) == getpid();
}

/* None of this may stop the traps, or be stopped by them. */
SPECIMEN(inline_calls, has_own_signals_and_children) {
    struct sigaction action = {.sa_handler = count_signal};
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, NULL);
    signal(SIGSYS, count_signal);
    raise(SIGUSR1);
    raise(SIGSYS);
    assert(sleeping == 2);
    int status = system("exit 3"); /* NOLINT(cert-env33-c) */
    assert(WEXITSTATUS(status) == 3);
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, NULL);
    race(wait_for_flag, wake_and_raise);
    call_inline(SYS_rt_sigprocmask, SIG_BLOCK, (long)&action.sa_mask, 0, sizeof(long));
    long result = call_inline(SYS_close, -1, 0, 0, 0);
    assert(result < 0);
}

#endif
