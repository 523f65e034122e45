#include "probe/ending.h"

#include "probe/finding.h"
#include "probe/heap.h"
#include "probe/kernel.h"
#include "probe/owner.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static unsigned allowed;
static _Atomic uint32_t *passed;
static _Atomic uint64_t *count;
static long process; /* one that it forks does not speak for it */

/* The end may come on another thread or in a later call, as when an exception is passed on. So what
 * counts is whether any thread has a refusal that it has not answered with an error. */
static _Thread_local bool refused;
static _Atomic unsigned unanswered;

void pp_ending_allow(unsigned kinds) {
    allowed |= kinds;
}

void pp_ending_watch(_Atomic uint32_t *flag, _Atomic uint64_t *counter) {
    if (!allowed)
        return;
    passed = flag;
    count = counter;
    process = pp_kernel_call(SYS_getpid);
}

void pp_ending_note_refusal(pp_fault_kind kind) {
    if (refused || !(allowed & 1U << kind))
        return;
    refused = true;
    atomic_fetch_add_explicit(&unanswered, 1, memory_order_relaxed);
}

void pp_ending_note_error(void) {
    if (!refused)
        return;
    refused = false;
    atomic_fetch_sub_explicit(&unanswered, 1, memory_order_relaxed);
}

static bool may_end(void) {
    return unanswered && passed && pp_owner_get() != PP_OWNER_HARNESS && !pp_finding_begun() &&
           process == pp_kernel_call(SYS_getpid);
}

/* An empty finding keeps the other threads from beginning one that this end would cut short. */
static _Noreturn void pass(void) {
    pp_owner_swap(PP_OWNER_HARNESS);
#ifndef PP_SANITIZED
    pp_heap_verify();
#endif
    pp_finding_begin(PP_FINDING_NONE, NULL, NULL, "%s", "");
    if (pp_finding_current()->kind != PP_FINDING_NONE)
        pp_finding_end();
    ++*count;
    *passed = 1;
    pp_finding_leave(EXIT_SUCCESS);
}

void pp_ending_consider_exit(int status) {
    if ((status & 0xff) != EXIT_SUCCESS && may_end())
        pass();
}

/* The C library's own passes by everything that watches for an exit. */
void quick_exit(int status) {
    pp_ending_consider_exit(status);
    ((void (*)(int))dlsym(RTLD_NEXT, "quick_exit"))(status);
    __builtin_unreachable();
}

/* The C library aborts when it finds a smashed stack, an overrun buffer or a broken lock, and keeps
 * its last words for a debugger. Only those of the backend's own `assert` mean no such damage. */
static bool c_library_found_damage(void) {
    const struct {
        unsigned size;
        char text[];
    } *const *last_words = dlsym(RTLD_DEFAULT, "__abort_msg");
    const char *text = last_words && *last_words ? (*last_words)->text : NULL;
    return text && (!strstr(text, "Assertion") || strstr(text, "Fatal glibc error") ||
                    strstr(text, "nptl/"));
}

/* That is a call on an object that is being destroyed, though it ends in std::terminate. */
static bool is_in_pure_virtual_call(uintptr_t frame) {
    Dl_info place;
    return dladdr((void *)frame, &place) && place.dli_sname &&
           strcmp(place.dli_sname, "__cxa_pure_virtual") == 0;
}

static bool is_deliberate(const siginfo_t *signal, const void *instruction) {
    /* What __builtin_trap is on x86-64. Elsewhere it raises SIGTRAP. */
    static const unsigned char trap[] = {0x0f, 0x0b};
    if (signal->si_code <= 0 && signal->si_pid != process)
        return false;
    if (signal->si_signo == SIGILL)
        return signal->si_code > 0 && memcmp(instruction, trap, sizeof trap) == 0;
    if (signal->si_signo != SIGABRT)
        return signal->si_signo == SIGTRAP;
    pp_owner_swap(PP_OWNER_HARNESS);
    return !c_library_found_damage() && !pp_stack_any(is_in_pure_virtual_call);
}

void pp_ending_consider_signal(const siginfo_t *signal, const void *instruction) {
    if (may_end() && is_deliberate(signal, instruction))
        pass();
}
