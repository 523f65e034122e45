/* Who writes a process's finding, and how the process then ends. A child that the scenario or the
 * backend forks shares the finding, so the first writer may be in another process. Writing takes no
 * lock and allocates nothing, so a signal handler may do it. */
#include "probe/finding.h"

#include "probe/fault.h"
#include "probe/kernel.h"
#include "probe/module.h"
#include "probe/owner.h"
#include "probe/shortfall.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Notes kept free for what a sweep adds afterwards, and until the end for the faults too. */
    LAST_NOTES = 3,
    RESERVED_NOTES = LAST_NOTES + 3
};

static pp_finding unattached;
static pp_finding *current = &unattached;
static void (*epilogue)(void);
static void (*locator)(char *text, unsigned size);
static _Atomic(const char *) excuse;
static const char *(*charger)(pp_finding_kind kind, const char *named);
static long keeper; /* the one process that may write the finding; 0 if its children may too */
static bool traps, clause_is_settled;
static _Thread_local int fatal_signal; /* that this thread is reporting; 0 for none */
static _Thread_local bool exits;
static _Thread_local int exit_status;
static _Thread_local bool begun, ending;

static void mark_cut(char *text, size_t size) {
    static const char mark[] = " [cut]";
    size_t end = size - sizeof mark;
    while (end && (text[end] & 0xc0) == 0x80) /* not inside a UTF-8 character */
        end--;
    memcpy(text + end, mark, sizeof mark);
}

__attribute__((format(printf, 3, 0))) static void
format_text(char *text, size_t size, const char *format, va_list arguments) {
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): every caller has used va_start */
    int length = vsnprintf(text, size, format, arguments);
    if (length < 0)
        text[0] = '\0';
    else if ((size_t)length >= size)
        mark_cut(text, size);
}

static void copy_text(char *text, size_t size, const char *source) {
    if ((size_t)snprintf(text, size, "%s", source ? source : "") >= size)
        mark_cut(text, size);
}

__attribute__((format(printf, 5, 0))) static void
write_head(pp_finding *finding, pp_finding_kind kind, const char *clause, const char *location,
           const char *format, va_list arguments) {
    finding->note_count = finding->module_count = 0;
    finding->stale = false;
    finding->circumstances = (pp_circumstances){0};
    copy_text(finding->clause, sizeof finding->clause, clause);
    copy_text(finding->location, sizeof finding->location, location);
    format_text(finding->message, sizeof finding->message, format, arguments);
    finding->kind = kind;
}

static unsigned module_index(pp_finding *finding, const char *path) {
    char program[sizeof finding->modules[0]] = "";
    if (!*path) {
        pp_kernel_call(SYS_readlinkat, AT_FDCWD, "/proc/thread-self/exe", program,
                       sizeof program - 1);
        path = program;
    } else if (*path != '/' && pp_kernel_call(SYS_faccessat, AT_FDCWD, path, F_OK) == 0 &&
               pp_kernel_call(SYS_getcwd, program, sizeof program - 1) > 0) {
        /* Whoever reads its symbols may work in another folder. */
        size_t length = strlen(program);
        program[length++] = '/';
        copy_text(program + length, sizeof program - length, path);
        path = program;
    }
    unsigned index = 0;
    while (index < finding->module_count && strcmp(finding->modules[index], path) != 0)
        index++;
    if (index == finding->module_count && index < PP_FINDING_MODULES) {
        copy_text(finding->modules[index], sizeof finding->modules[index], path);
        finding->module_count++;
    }
    return index;
}

static pp_frame frame_at(pp_finding *finding, uintptr_t address) {
    pp_module module;
    if (!pp_module_find(address, &module))
        return (pp_frame){PP_FINDING_MODULES, address};
    return (pp_frame){module_index(finding, module.path), address - module.bias};
}

/* Leaves the note out if fewer than `reserve` would remain free. */
__attribute__((format(printf, 5, 0))) static void write_note(pp_finding *finding, unsigned reserve,
                                                             int lane, const pp_stack *stack,
                                                             const char *format,
                                                             va_list arguments) {
    if (finding->note_count + reserve >= PP_FINDING_NOTES)
        return;
    pp_note *note = &finding->notes[finding->note_count];
    note->lane = -1;
    note->depth = 0;
    if (finding->note_count + reserve + 1 == PP_FINDING_NOTES && reserve) {
        copy_text(note->text, sizeof note->text, "[further notes cut]");
    } else {
        format_text(note->text, sizeof note->text, format, arguments);
        note->lane = lane;
        for (; stack && note->depth < stack->depth; note->depth++)
            note->frames[note->depth] = frame_at(finding, stack->frames[note->depth]);
    }
    finding->note_count++;
}

void pp_finding_clear(pp_finding *finding) {
    finding->kind = PP_FINDING_NONE;
    finding->writer = 0;
    finding->complete = 0;
    finding->forked = 0;
    finding->note_count = finding->module_count = finding->program_length = 0;
    finding->replay[0] = '\0';
}

void pp_finding_copy(pp_finding *target, const pp_finding *source) {
    /* A faulty backend can write anywhere in its process, here too. */
    uint32_t notes = source->note_count <= PP_FINDING_NOTES ? source->note_count : 0;
    uint32_t modules = source->module_count <= PP_FINDING_MODULES ? source->module_count : 0;
    memcpy(target->clause, source->clause,
           offsetof(pp_finding, modules) - offsetof(pp_finding, clause));
    memcpy(target->modules, source->modules, modules * sizeof source->modules[0]);
    memcpy(target->notes, source->notes, notes * sizeof source->notes[0]);
    target->program_length =
        source->program_length <= PP_FINDING_PROGRAM ? source->program_length : 0;
    memcpy(target->program, source->program, target->program_length);
    target->note_count = notes;
    target->module_count = modules;
    target->writer = source->writer;
    target->complete = 1;
    target->kind = source->kind;
}

void pp_finding_set(pp_finding *finding, pp_finding_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    finding->writer = (int32_t)pp_kernel_call(SYS_getpid);
    write_head(finding, kind, NULL, NULL, format, arguments);
    finding->complete = 1;
    va_end(arguments);
}

void pp_finding_append(pp_finding *finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_note(finding, 0, -1, NULL, format, arguments);
    va_end(arguments);
}

void pp_finding_lack(pp_finding *finding, const char *who, const char *function) {
    pp_finding_append(finding, "and so: %s", finding->message);
    snprintf(finding->message, sizeof finding->message, PP_FINDING_LACK, who, function);
    finding->clause[0] = '\0';
    finding->kind = PP_FINDING_INCONCLUSIVE;
}

void pp_finding_choose(pp_finding *finding) {
    current = finding;
}

pp_finding *pp_finding_current(void) {
    return current;
}

void pp_finding_excuse(const char *cause) {
    excuse = cause;
}

void pp_finding_keep_from_children(void) {
    keeper = pp_kernel_call(SYS_getpid);
}

static _Noreturn void die_of(int number) {
    uint64_t mask = UINT64_C(1) << (number - 1);
    const uint64_t default_action[4] = {0};
    pp_kernel_call(SYS_rt_sigaction, number, default_action, NULL, sizeof mask);
    pp_kernel_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &mask, NULL, sizeof mask);
    pp_kernel_call(SYS_tgkill, pp_kernel_call(SYS_getpid), pp_kernel_call(SYS_gettid), number);
    pp_finding_leave(EXIT_FAILURE);
}

void pp_finding_end_child(int number) {
    fatal_signal = fatal_signal ? fatal_signal : number;
    if (keeper && keeper != pp_kernel_call(SYS_getpid))
        die_of(number);
}

void pp_finding_exit_with(int status) {
    exits = true;
    exit_status = status;
}

/* A program's parent may have an opinion on how it ends. */
static _Noreturn void end_process(void) {
    if (keeper && !exits)
        die_of(fatal_signal);
    pp_finding_leave(exits ? exit_status : EXIT_FAILURE);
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

void pp_finding_set_charger(const char *(*charge)(pp_finding_kind kind, const char *named)) {
    charger = charge;
}

void pp_finding_settle_clause(void) {
    clause_is_settled = true;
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
    end_process();
}

void pp_finding_begin(pp_finding_kind kind, const char *clause, const char *location,
                      const char *format, ...) {
    pp_finding_end_child(SIGABRT); /* as the C library does, on the misuse that it sees */
    pp_owner_swap(PP_OWNER_HARNESS);
    if (begun)
        pp_finding_end();
    int32_t writer = 0;
    if (!atomic_compare_exchange_strong(&current->writer, &writer,
                                        (int32_t)pp_kernel_call(SYS_getpid)))
        await_writer(writer);
    begun = true;
    bool named = clause != NULL;
    if (charger && pp_finding_is_failure(kind) && kind != PP_FINDING_ERROR)
        clause = charger(kind, clause);
    va_list arguments;
    va_start(arguments, format);
    write_head(current, kind, clause, location, format, arguments);
    va_end(arguments);
    current->circumstances.named = named;
    const char *missing = pp_shortfall_take_function();
    if (missing && pp_finding_is_failure(kind) && !excuse)
        pp_finding_lack(current, "the backend", missing);
    if (excuse) {
        pp_finding_note(NULL, "and so: %s", current->message);
        snprintf(current->message, sizeof current->message, "%s", excuse);
        current->clause[0] = '\0';
        current->kind = PP_FINDING_NOT_RUN;
    }
}

void pp_finding_note(const pp_stack *stack, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_note(current, ending ? LAST_NOTES : RESERVED_NOTES, -1, stack, format, arguments);
    va_end(arguments);
}

void pp_finding_step(int lane, const pp_stack *stack, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_note(current, ending ? LAST_NOTES : RESERVED_NOTES, lane, stack, format, arguments);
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

static void note_fault(void) {
    pp_failed_call first = pp_fault_first();
    if (first.name)
        pp_finding_note(first.stack, "injected fault: %s point %" PRIu64 "%s failed %s at",
                        pp_fault_name(first.kind), first.point,
                        first.persistent ? " and every later one" : "", first.name);
}

/* Comes straight after note_fault, whose note it shares if that is of the same call. */
static void note_circumstances(void) {
    pp_circumstances *known = &current->circumstances;
    pp_refusal last = pp_fault_last_refusal();
    copy_text(known->entry, sizeof known->entry, pp_fault_entry().name);
    if (!last.what || !pp_finding_is_failure(current->kind))
        return;
    copy_text(known->refused, sizeof known->refused, last.what);
    copy_text(known->refused_call, sizeof known->refused_call, last.call);
    if (!clause_is_settled)
        copy_text(known->refusal_clause, sizeof known->refusal_clause, last.clause);
    if (!last.stack)
        return;
    if (!pp_fault_first().name || last.stack != pp_fault_first().stack)
        pp_finding_note(last.stack, "the last call that was made to fail: %s at", last.call);
    known->refusal_note = current->note_count;
}

void pp_finding_end(void) {
    /* A crash in these steps comes back here. */
    if (!ending) {
        ending = true;
        note_fault();
        note_circumstances();
        if (epilogue)
            epilogue();
        if (current == &unattached)
            print_unattached();
        flush_output();
    }
    current->complete = 1;
    if (traps) {
        signal(SIGTRAP, SIG_IGN); /* a debugger stops at it all the same */
        pp_kernel_call(SYS_tkill, pp_kernel_call(SYS_gettid), SIGTRAP);
    }
    end_process();
}
