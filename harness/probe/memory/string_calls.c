#include "probe/memory/string_calls.h"

#include "probe/interpose/real.h"
#include "probe/memory/plain_hooks.h"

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

static int compare_texts(const char *one, const char *other) {
    size_t same = 0;
    while (one[same] && one[same] == other[same])
        same++;
    pp_hook_access(one, same + 1, false, PP_CALLER);
    pp_hook_access(other, same + 1, false, PP_CALLER);
    return strcmp(one, other);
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

void *pp_string_call_for(const char *name) {
    static const struct {
        const char *name;
        void *function;
    } calls[] = {
        {"memcpy", __tsan_memmove},     {"memmove", __tsan_memmove},
        {"memset", __tsan_memset},      {"__memcpy_chk", move_within},
        {"__memmove_chk", move_within}, {"__memset_chk", set_within},
        {"memcmp", compare_bytes},      {"bcmp", compare_bytes},
        {"strlen", measure},            {"strcmp", compare_texts},
        {"strcpy", copy_text},          {"strncpy", copy_text_padded},
    };
    for (size_t index = 0; index < sizeof calls / sizeof calls[0]; index++)
        if (strcmp(name, calls[index].name) == 0)
            return calls[index].function;
    return NULL;
}
