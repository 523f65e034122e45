/* The interposers for calls that open and close descriptors. */
#undef _FORTIFY_SOURCE /* it would define some of these names inline */

#include "probe/descriptor.h"
#include "probe/interpose/real.h"
#include "probe/kernel.h"
#include "probe/machine/file_calls.h"
#include "probe/program/changes.h"
#include "probe/shm_watch.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* What fortified code calls in place of open and openat. */
int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);
int __openat_2(int folder, const char *path, int flags);
int __openat64_2(int folder, const char *path, int flags);

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists */
#define OPENS(name, parameters, ...)                                                               \
    int name parameters {                                                                          \
        return pp_descriptor_given(PP_ORIGINAL(name)(__VA_ARGS__));                                \
    }

#define RETURN_IF_MADE_UP(from)                                                                    \
    int made_up;                                                                                   \
    if (pp_machine_open(from, path, flags, &made_up))                                              \
    return pp_descriptor_opened(made_up)

#define OPENS_PATH(name, from, parameters, ...)                                                    \
    int name parameters {                                                                          \
        RETURN_IF_MADE_UP(from);                                                                   \
        return pp_descriptor_given(PP_ORIGINAL(name)(__VA_ARGS__));                                \
    }

/* With O_EXCL, success proves that this call made the file. The arguments end in `flags`. */
#define OPEN_OR_CREATE(name, claiming, ...)                                                        \
    pp_shm_file *claim = flags & O_CREAT ? claiming : NULL;                                        \
    int opened = claim ? PP_ORIGINAL(name)(__VA_ARGS__ | O_EXCL, mode) : -1;                       \
    pp_shm_settle(claim, opened >= 0);                                                             \
    return pp_descriptor_given(opened >= 0 ? opened : PP_ORIGINAL(name)(__VA_ARGS__, mode))

#define OPENS_WITH_MODE(name, from, parameters, ...)                                               \
    int name parameters {                                                                          \
        RETURN_IF_MADE_UP(from);                                                                   \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        mode_t mode = __OPEN_NEEDS_MODE(flags) ? va_arg(rest, mode_t) : 0;                         \
        va_end(rest);                                                                              \
        pp_changes_before_opening(from, path, flags);                                              \
        OPEN_OR_CREATE(name, pp_shm_claim(from, path), __VA_ARGS__);                               \
    }

#define OPENS_TEMPORARY(name, parameters, ...)                                                     \
    int name parameters {                                                                          \
        int opened = PP_ORIGINAL(name)(__VA_ARGS__);                                               \
        if (opened >= 0)                                                                           \
            pp_shm_created(pattern);                                                               \
        return pp_descriptor_given(opened);                                                        \
    }

#define OPENS_FILE(name)                                                                           \
    FILE *name(const char *path, const char *mode) {                                               \
        pp_changes_before_opening(AT_FDCWD, path,                                                  \
                                  *mode == 'w'   ? O_TRUNC                                         \
                                  : *mode == 'a' ? O_CREAT                                         \
                                                 : 0);                                             \
        pp_shm_file *claim = *mode == 'r' ? NULL : pp_shm_claim(AT_FDCWD, path);                   \
        FILE *stream;                                                                              \
        if (!pp_machine_open_stream(path, mode, &stream))                                          \
            stream = PP_ORIGINAL(name)(path, mode);                                                \
        pp_shm_settle(claim, stream);                                                              \
        pp_descriptor_opened(stream ? fileno(stream) : -1);                                        \
        return stream;                                                                             \
    }

#define OPENS_PAIR(name, parameters, ...)                                                          \
    int name parameters {                                                                          \
        int result = PP_ORIGINAL(name)(__VA_ARGS__);                                               \
        for (int i = 0; result == 0 && i < 2; i++)                                                 \
            pair[i] = pp_descriptor_given(pair[i]);                                                \
        if (result != 0)                                                                           \
            pp_descriptor_opened(-1);                                                              \
        return result;                                                                             \
    }

#define OPENS_STREAM(name, parameters, ...)                                                        \
    FILE *name parameters {                                                                        \
        FILE *stream = PP_ORIGINAL(name)(__VA_ARGS__);                                             \
        pp_descriptor_opened(stream ? fileno(stream) : -1);                                        \
        return stream;                                                                             \
    }

#define CONTROLS(name)                                                                             \
    int name(int descriptor, int command, ...) {                                                   \
        va_list rest;                                                                              \
        va_start(rest, command);                                                                   \
        void *argument = va_arg(rest, void *);                                                     \
        va_end(rest);                                                                              \
        int result = PP_ORIGINAL(name)(descriptor, command, argument);                             \
        return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? pp_descriptor_opened(result)     \
                                                                : result;                          \
    }

#define CLOSES(name, parameter, number)                                                            \
    int name(parameter) {                                                                          \
        pp_descriptor_closing(number);                                                             \
        return PP_ORIGINAL(name)(closed);                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

OPENS_WITH_MODE(open, AT_FDCWD, (const char *path, int flags, ...), path, flags)
OPENS_WITH_MODE(open64, AT_FDCWD, (const char *path, int flags, ...), path, flags)
OPENS_WITH_MODE(openat, folder, (int folder, const char *path, int flags, ...), folder, path, flags)
OPENS_WITH_MODE(openat64, folder, (int folder, const char *path, int flags, ...), folder, path,
                flags)
OPENS_PATH(__open_2, AT_FDCWD, (const char *path, int flags), path, flags)
OPENS_PATH(__open64_2, AT_FDCWD, (const char *path, int flags), path, flags)
OPENS_PATH(__openat_2, folder, (int folder, const char *path, int flags), folder, path, flags)
OPENS_PATH(__openat64_2, folder, (int folder, const char *path, int flags), folder, path, flags)
OPENS_TEMPORARY(mkstemp, (char *pattern), pattern)
OPENS_TEMPORARY(mkstemp64, (char *pattern), pattern)
OPENS_TEMPORARY(mkostemp, (char *pattern, int flags), pattern, flags)
OPENS_TEMPORARY(mkostemp64, (char *pattern, int flags), pattern, flags)
OPENS_TEMPORARY(mkstemps, (char *pattern, int suffix), pattern, suffix)
OPENS_TEMPORARY(mkstemps64, (char *pattern, int suffix), pattern, suffix)
OPENS_TEMPORARY(mkostemps, (char *pattern, int suffix, int flags), pattern, suffix, flags)
OPENS_TEMPORARY(mkostemps64, (char *pattern, int suffix, int flags), pattern, suffix, flags)
OPENS(memfd_create, (const char *name, unsigned flags), name, flags)
OPENS(dup, (int descriptor), descriptor)
OPENS(socket, (int domain, int type, int protocol), domain, type, protocol)
OPENS(accept, (int listener, __SOCKADDR_ARG peer, socklen_t *size), listener, peer, size)
OPENS(accept4, (int listener, __SOCKADDR_ARG peer, socklen_t *size, int flags), listener, peer,
      size, flags)
OPENS(eventfd, (unsigned count, int flags), count, flags)
OPENS(epoll_create, (int size), size)
OPENS(epoll_create1, (int flags), flags)
OPENS(timerfd_create, (clockid_t clock, int flags), clock, flags)
OPENS(inotify_init, (void), )
OPENS(inotify_init1, (int flags), flags)
OPENS_PAIR(pipe, (int pair[2]), pair)
OPENS_PAIR(pipe2, (int pair[2], int flags), pair, flags)
OPENS_PAIR(socketpair, (int domain, int type, int protocol, int pair[2]), domain, type, protocol,
           pair)
OPENS_FILE(fopen)
OPENS_FILE(fopen64)
OPENS_STREAM(popen, (const char *command, const char *mode), command, mode)
OPENS_STREAM(tmpfile, (void), )
OPENS_STREAM(tmpfile64, (void), )
CONTROLS(fcntl)
CONTROLS(fcntl64)
CLOSES(close, int closed, closed)
CLOSES(fclose, FILE *closed, closed->_fileno) /* fileno would set errno for a stream in memory */
CLOSES(pclose, FILE *closed, fileno(closed))
CLOSES(closedir, DIR *closed, dirfd(closed))

DIR *opendir(const char *path) {
    DIR *stream;
    if (!pp_machine_open_folder(path, &stream))
        stream = PP_ORIGINAL(opendir)(path);
    pp_descriptor_opened(stream ? dirfd(stream) : -1);
    return stream;
}

int creat(const char *path, mode_t mode) {
    return open(path, O_CREAT | O_WRONLY | O_TRUNC, mode);
}

int creat64(const char *path, mode_t mode) {
    return open64(path, O_CREAT | O_WRONLY | O_TRUNC, mode);
}

int shm_open(const char *name, int flags, mode_t mode) {
    OPEN_OR_CREATE(shm_open, pp_shm_claim_name("", name), name, flags);
}

/* These three may reuse a descriptor that is open, which then stays its opener's. */

static bool is_open(int descriptor) {
    return pp_kernel_call(SYS_fcntl, descriptor, F_GETFD) >= 0;
}

int dup2(int descriptor, int copy) {
    bool reused = is_open(copy);
    int result = PP_ORIGINAL(dup2)(descriptor, copy);
    return reused ? result : pp_descriptor_opened(result);
}

int dup3(int descriptor, int copy, int flags) {
    bool reused = is_open(copy);
    int result = PP_ORIGINAL(dup3)(descriptor, copy, flags);
    return reused ? result : pp_descriptor_opened(result);
}

int signalfd(int descriptor, const sigset_t *signals, int flags) {
    int result = PP_ORIGINAL(signalfd)(descriptor, signals, flags);
    return descriptor >= 0 ? result : pp_descriptor_opened(result);
}
