#include "probe/kernel.h"

_Thread_local volatile bool pp_kernel_dispatches;

/* No sanitizer may call out between the registers being set and used. */
__attribute__((no_sanitize("address", "thread", "undefined"))) long
pp_kernel_enter(long number, long a, long b, long c, long d, long e, long f) {
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    long result;
    bool dispatches = pp_kernel_dispatches;
    pp_kernel_dispatches = false;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    pp_kernel_dispatches = dispatches;
    return result;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#else
#error "the probe supports x86-64 and AArch64"
#endif
}

uint64_t pp_kernel_now(void) {
    struct timespec now = {0};
    pp_kernel_call(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * PP_SECOND + (uint64_t)now.tv_nsec;
}

void pp_kernel_sleep(uint64_t nanoseconds) {
    struct timespec span = pp_kernel_timespec(nanoseconds);
    pp_kernel_call(SYS_nanosleep, &span);
}
