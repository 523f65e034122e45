#include "probe/memory/unseen_calls.h"

#include <fnmatch.h>
#include <stddef.h>
#include <string.h>

#define STUBS 4096
#define STUB_BYTES 32
#define TEXT(macro) TEXT_OF(macro)
#define TEXT_OF(value) #value

__attribute__((used)) uintptr_t pp_unseen_targets[STUBS];
extern const char pp_unseen_stubs[] __attribute__((visibility("hidden")));

/* A stub touches no register that a call keeps or passes, so it suits any function. */
#if defined(__x86_64__)
#define STUB                                                                                       \
    "movb $1, pp_order_unseen_call(%rip)\n"                                                        \
    "jmp *pp_unseen_targets + 8 * .Lstub(%rip)\n"
#elif defined(__aarch64__)
#define STUB                                                                                       \
    "adrp x16, pp_order_unseen_call\n"                                                             \
    "mov w17, #1\n"                                                                                \
    "strb w17, [x16, :lo12:pp_order_unseen_call]\n"                                                \
    "adrp x16, pp_unseen_targets + 8 * .Lstub\n"                                                   \
    "ldr x17, [x16, :lo12:pp_unseen_targets + 8 * .Lstub]\n"                                       \
    "br x17\n"
#endif

/* clang-format off */
__asm__(".pushsection .text\n"
        ".balign " TEXT(STUB_BYTES) "\n"
        ".hidden pp_unseen_stubs\n"
        "pp_unseen_stubs:\n"
        ".cfi_startproc\n"
        ".set .Lstub, 0\n"
        ".rept " TEXT(STUBS) "\n"
        STUB
        ".balign " TEXT(STUB_BYTES) "\n"
        ".set .Lstub, .Lstub + 1\n"
        ".endr\n"
        ".cfi_endproc\n"
        ".popsection\n");
/* clang-format on */

uintptr_t pp_unseen_stub_for(uintptr_t function) {
    if (function - (uintptr_t)pp_unseen_stubs < (uintptr_t)STUBS * STUB_BYTES)
        return function; /* files are surveyed again after a dlclose */
    for (uintptr_t index = 0; index < STUBS; index++)
        if (!pp_unseen_targets[index] || pp_unseen_targets[index] == function) {
            pp_unseen_targets[index] = function;
            return (uintptr_t)pp_unseen_stubs + index * STUB_BYTES;
        }
    return 0;
}

bool pp_unseen_is_library_call(const char *name) {
    static const char *const patterns[] = {
        /* Descriptors, messages and signals */
        "read", "readv", "write", "writev", "__read_chk", "send*", "recv*", "__recv*", "eventfd_*",
        "poll", "ppoll", "__poll_chk", "select", "pselect", "epoll_*", "accept*", "connect",
        "shutdown", "close", "mq_*", "msgsnd", "msgrcv", "semop", "semtimedop", "aio_*",
        "pthread_kill", "pthread_sigqueue", "kill", "sigqueue", "sig*wait*", "sigsuspend",
        /* Locks, and a barrier by way of the page tables */
        "flock", "lockf", "f*lockfile", "dlopen", "dlclose", "mprotect",
        /* The counted references to an exception, and to a string of libstdc++'s old ABI */
        "*exception_ptr*", "__cxa_end_catch", "_ZNSs*", "_ZNSb*"};
    for (size_t index = 0; index < sizeof patterns / sizeof patterns[0]; index++)
        if (fnmatch(patterns[index], name, 0) == 0)
            return true;
    return false;
}

/* A stream's functions run under its lock, and a facet is destroyed when its count runs out. */
bool pp_unseen_takes_callbacks(const char *name) {
    return strcmp(name, "fopencookie") == 0 || strstr(name, "locale5_Impl16_M_install_facet");
}
