#include "probe/memory/string_calls.h"

#include "probe/interpose/real.h"
#include "probe/memory/plain_hooks.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

static void note_copy(void *target, const void *source, size_t size, uintptr_t caller) {
    pp_hook_access(source, size, false, caller);
    pp_hook_access(target, size, true, caller);
}

/* Newer compilers call these three by name. */
PP_INTERPOSER void *__tsan_memmove(void *target, const void *source, size_t size) {
    note_copy(target, source, size, PP_CALLER);
    return memmove(target, source, size);
}

PP_INTERPOSER void *__tsan_memcpy(void *target, const void *source, size_t size)
    __attribute__((alias("__tsan_memmove")));

PP_INTERPOSER void *__tsan_memset(void *target, int byte, size_t size) {
    pp_hook_access(target, size, true, PP_CALLER);
    return memset(target, byte, size);
}

static void *move_within(void *target, const void *source, size_t size, size_t room) {
    note_copy(target, source, size, PP_CALLER);
    return __builtin___memmove_chk(target, source, size, room);
}

static void *set_within(void *target, int byte, size_t size, size_t room) {
    pp_hook_access(target, size, true, PP_CALLER);
    return __builtin___memset_chk(target, byte, size, room);
}

static int compare_bytes(const void *one, const void *other, size_t size) {
    pp_hook_access(one, size, false, PP_CALLER);
    pp_hook_access(other, size, false, PP_CALLER);
    return memcmp(one, other, size);
}

static size_t measure(const char *text) {
    pp_hook_access(text, strlen(text) + 1, false, PP_CALLER);
    return strlen(text);
}

static void note_comparison(const char *one, const char *other, size_t most, uintptr_t caller) {
    size_t same = 0;
    while (same < most && one[same] && one[same] == other[same])
        same++;
    pp_hook_access(one, MIN(same + 1, most), false, caller);
    pp_hook_access(other, MIN(same + 1, most), false, caller);
}

static int compare_texts(const char *one, const char *other) {
    note_comparison(one, other, SIZE_MAX, PP_CALLER);
    return strcmp(one, other);
}

static int compare_prefixes(const char *one, const char *other, size_t most) {
    note_comparison(one, other, most, PP_CALLER);
    return strncmp(one, other, most);
}

static char *copy_text(char *target, const char *source) {
    note_copy(target, source, strlen(source) + 1, PP_CALLER);
    return memmove(target, source, strlen(source) + 1);
}

static char *copy_text_padded(char *target, const char *source, size_t size) {
    pp_hook_access(source, MIN(strnlen(source, size) + 1, size), false, PP_CALLER);
    pp_hook_access(target, size, true, PP_CALLER);
    return strncpy(target, source, size);
}

static char *copy_text_to_end(char *target, const char *source) {
    note_copy(target, source, strlen(source) + 1, PP_CALLER);
    size_t length = strlen(source);
    return (char *)memmove(target, source, length + 1) + length;
}

static char *append_text(char *target, const char *source) {
    pp_hook_access(target, strlen(target), false, PP_CALLER);
    note_copy(target + strlen(target), source, strlen(source) + 1, PP_CALLER);
    memmove(target + strlen(target), source, strlen(source) + 1);
    return target;
}

/* How much is written is known only afterwards. */
static int note_printed(char *target, size_t size, int length, uintptr_t caller) {
    if (length >= 0)
        pp_hook_access(target, MIN((size_t)length + 1, size), true, caller);
    return length;
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static int print_list(char *target, size_t size, const char *format, va_list values) {
    return note_printed(target, size, vsnprintf(target, size, format, values), PP_CALLER);
}

#define PRINTER(name, parameters, size, call)                                                      \
    static int name parameters {                                                                   \
        va_list values;                                                                            \
        va_start(values, format);                                                                  \
        int length = call;                                                                         \
        va_end(values);                                                                            \
        return note_printed(target, size, length, PP_CALLER);                                      \
    }

PRINTER(print, (char *target, const char *format, ...), SIZE_MAX, vsprintf(target, format, values))
PRINTER(print_some, (char *target, size_t size, const char *format, ...), size,
        vsnprintf(target, size, format, values))
PRINTER(print_within, (char *target, int flag, size_t room, const char *format, ...), room,
        __builtin___vsprintf_chk(target, flag, room, format, values))
PRINTER(print_some_within,
        (char *target, size_t size, int flag, size_t room, const char *format, ...), size,
        __builtin___vsnprintf_chk(target, size, flag, room, format, values))

void *pp_string_call_for(const char *name) {
    static const struct {
        const char *name;
        void *function;
    } calls[] = {
        {"memcpy", __tsan_memmove},
        {"memmove", __tsan_memmove},
        {"memset", __tsan_memset},
        {"__memcpy_chk", move_within},
        {"__memmove_chk", move_within},
        {"__memset_chk", set_within},
        {"memcmp", compare_bytes},
        {"bcmp", compare_bytes},
        {"strlen", measure},
        {"strcmp", compare_texts},
        {"strcpy", copy_text},
        {"strncpy", copy_text_padded},
        {"strncmp", compare_prefixes},
        {"stpcpy", copy_text_to_end},
        {"strcat", append_text},
        {"sprintf", print},
        {"snprintf", print_some},
        {"vsnprintf", print_list},
        {"__sprintf_chk", print_within},
        {"__snprintf_chk", print_some_within},
    };
    for (size_t index = 0; index < sizeof calls / sizeof calls[0]; index++)
        if (strcmp(name, calls[index].name) == 0)
            return calls[index].function;
    return NULL;
}
