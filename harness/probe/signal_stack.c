#include "probe/crash.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

#ifdef PP_SANITIZED /* a sanitizer gives each thread one of its own */

void pp_crash_prepare_thread(void) {}

pp_range pp_crash_stacks(void) {
    return (pp_range){0};
}

#else

/* Never given back, so that thread-exit destructors are covered and a thread costs no mapping. Two
 * threads that share one would have to crash at the same moment to suffer from it. */
static char stacks[256][64 << 10];

void pp_crash_prepare_thread(void) {
    static _Atomic unsigned next;
    unsigned index = atomic_fetch_add(&next, 1) % (sizeof stacks / sizeof stacks[0]);
    stack_t stack = {.ss_sp = stacks[index], .ss_size = sizeof stacks[index]};
    sigaltstack(&stack, NULL);
}

pp_range pp_crash_stacks(void) {
    return (pp_range){(uintptr_t)stacks, (uintptr_t)stacks + sizeof stacks};
}

#endif
