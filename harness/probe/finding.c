/* Who writes a process's finding, and how the process then ends. A child that the scenario or the
 * backend forks shares the finding, so the first writer may be in another process. */
#include "probe/finding.h"

#include "probe/crash.h"
#include "probe/fault.h"
#include "probe/kernel.h"
#include "probe/owner.h"
#include "probe/record.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* Notes kept free for the injected fault, and for what a sweep adds afterwards. */
    RESERVED_NOTES = 4
};

static pp_finding unattached;
static pp_finding *current = &unattached;
static void (*epilogue)(void);
static void (*locator)(char *text, unsigned size);
static bool traps;
static _Thread_local bool begun, ending;

void pp_finding_attach(pp_finding *finding) {
    current = finding;
    pp_crash_watch();
}

pp_finding *pp_finding_current(void) {
    return current;
}

void pp_finding_trap(void) {
    traps = true;
}

void pp_finding_set_epilogue(void (*function)(void)) {
    epilogue = function;
}

void pp_finding_set_locator(void (*locate)(char *text, unsigned size)) {
    locator = locate;
}

void pp_finding_locate(char *text, unsigned size) {
    text[0] = '\0';
    if (locator)
        locator(text, size);
}

bool pp_finding_begun(void) {
    return begun;
}

void pp_finding_leave(int status) {
    for (;;)
        pp_kernel_call(SYS_exit_group, status);
}

static _Noreturn void await_writer(int32_t writer) {
    /* A thread of this process ends it. Another process ends only itself, or may be killed. */
    bool ours = writer == pp_kernel_call(SYS_getpid) && !current->complete;
    uint64_t deadline = pp_kernel_now() + 5 * PP_SECOND;
    while (ours || (!current->complete && pp_kernel_now() < deadline))
        pp_kernel_sleep(PP_MILLISECOND);
    pp_finding_leave(EXIT_FAILURE);
}

void pp_finding_begin(pp_finding_kind kind, const char *clause, const char *location,
                      const char *format, ...) {
    pp_owner_swap(PP_OWNER_HARNESS);
    if (begun)
        pp_finding_end();
    int32_t writer = 0;
    if (!atomic_compare_exchange_strong(&current->writer, &writer,
                                        (int32_t)pp_kernel_call(SYS_getpid)))
        await_writer(writer);
    begun = true;
    va_list arguments;
    va_start(arguments, format);
    pp_record_head(current, kind, clause, location, format, arguments);
    va_end(arguments);
}

void pp_finding_note(const pp_stack *stack, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    pp_record_note(current, RESERVED_NOTES - ending, -1, stack, format, arguments);
    va_end(arguments);
}

void pp_finding_step(int lane, const pp_stack *stack, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    pp_record_note(current, RESERVED_NOTES - ending, lane, stack, format, arguments);
    va_end(arguments);
}

static void print_unattached(void) {
    dprintf(STDERR_FILENO, "poolproof: %s\n", unattached.message);
    for (const pp_note *note = unattached.notes; note < unattached.notes + unattached.note_count;
         note++) {
        dprintf(STDERR_FILENO, "  %s\n", note->text);
        for (const pp_frame *frame = note->frames; frame < note->frames + note->depth; frame++)
            dprintf(STDERR_FILENO, "    %s+0x%llx\n",
                    frame->module < PP_FINDING_MODULES ? unattached.modules[frame->module] : "?",
                    (unsigned long long)frame->offset);
    }
}

/* What the scenario printed helps to explain the finding, but a stopped thread may hold the lock.
 */
static void flush_output(void) {
    if (ftrylockfile(stdout) == 0)
        fflush(stdout);
}

void pp_finding_end(void) {
    /* A crash in these steps comes back here. */
    if (!ending) {
        ending = true;
        pp_fault_note();
        if (epilogue)
            epilogue();
        if (current == &unattached)
            print_unattached();
        flush_output();
    }
    current->complete = 1;
    if (traps) {
        signal(SIGTRAP, SIG_IGN); /* a debugger stops at it all the same */
        raise(SIGTRAP);
    }
    pp_finding_leave(EXIT_FAILURE);
}
