/* System calls that bypass the C library, and so the probe's own interposers and the sanitizers'.
 * All of them are async-signal-safe and leave errno alone. */
#ifndef POOLPROOF_PROBE_KERNEL_H
#define POOLPROOF_PROBE_KERNEL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

#define PP_MILLISECOND UINT64_C(1000000)
#define PP_SECOND UINT64_C(1000000000)

/* Takes a SYS_ number and up to six integers or pointers. Gives the result, or a negated errno. */
#define pp_kernel_call(...) PP_KERNEL_PAD(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define PP_KERNEL_PAD(number, a, b, c, d, e, f, ...)                                               \
    pp_kernel_enter(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

long pp_kernel_enter(long number, long a, long b, long c, long d, long e, long f);

/* Whether the kernel traps this thread's own system calls (see binary/inline_calls.h). It is false
 * during each of those above. */
extern _Thread_local volatile bool pp_kernel_dispatches __attribute__((visibility("hidden")));

/* CLOCK_MONOTONIC in nanoseconds: real time, under the scheduler too. */
uint64_t pp_kernel_now(void);

/* Sleeps in real time. A signal may cut it short. */
void pp_kernel_sleep(uint64_t nanoseconds);

static inline struct timespec pp_kernel_timespec(uint64_t nanoseconds) {
    return (struct timespec){(time_t)(nanoseconds / PP_SECOND), (long)(nanoseconds % PP_SECOND)};
}

#endif
