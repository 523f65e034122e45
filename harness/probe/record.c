#include "probe/record.h"

#include "probe/kernel.h"
#include "probe/module.h"

#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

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

void pp_record_head(pp_finding *finding, pp_finding_kind kind, const char *clause,
                    const char *location, const char *format, va_list arguments) {
    finding->note_count = finding->module_count = 0;
    copy_text(finding->clause, sizeof finding->clause, clause);
    copy_text(finding->location, sizeof finding->location, location);
    format_text(finding->message, sizeof finding->message, format, arguments);
    finding->kind = kind;
}

static unsigned module_index(pp_finding *finding, const char *path) {
    char program[sizeof finding->modules[0]] = "";
    if (!*path) {
        pp_kernel_call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1);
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

static pp_frame locate(pp_finding *finding, uintptr_t address) {
    pp_module module;
    if (!pp_module_find(address, &module))
        return (pp_frame){PP_FINDING_MODULES, address};
    return (pp_frame){module_index(finding, module.path), address - module.bias};
}

void pp_record_note(pp_finding *finding, unsigned reserve, int lane, const pp_stack *stack,
                    const char *format, va_list arguments) {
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
            note->frames[note->depth] = locate(finding, stack->frames[note->depth]);
    }
    finding->note_count++;
}

void pp_finding_clear(pp_finding *finding) {
    finding->kind = PP_FINDING_NONE;
    finding->writer = 0;
    finding->complete = 0;
    finding->forked = 0;
    finding->note_count = finding->module_count = 0;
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
    pp_record_head(finding, kind, NULL, NULL, format, arguments);
    finding->complete = 1;
    va_end(arguments);
}

void pp_finding_append(pp_finding *finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    pp_record_note(finding, 0, -1, NULL, format, arguments);
    va_end(arguments);
}
