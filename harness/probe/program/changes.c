#include "probe/program/changes.h"

#include "probe/interpose/real.h"
#include "probe/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#define MOST_BACKUP_BYTES (UINT64_C(1) << 30)

enum {
    PATH_SIZE = sizeof((pp_change *)0)->path
};

static pp_change_log *change_log;

void pp_changes_watch(pp_change_log *log) {
    change_log = log;
}

static bool make_absolute(int folder, const char *path, char whole[PATH_SIZE]) {
    char link[32] = "/proc/self/cwd";
    if (folder != AT_FDCWD)
        snprintf(link, sizeof link, "/proc/self/fd/%d", folder);
    long length =
        *path == '/' ? 0 : pp_kernel_call(SYS_readlinkat, AT_FDCWD, link, whole, PATH_SIZE);
    if (length < 0 || (size_t)length + strlen(path) + 2 > PATH_SIZE)
        return false;
    snprintf(whole + length, PATH_SIZE - (size_t)length, "%s%s", length ? "/" : "", path);
    return true;
}

static bool is_logged(const char *path) {
    for (uint32_t index = 0; index < change_log->count && index < PP_LINK_CHANGES; index++)
        if (change_log->changes[index].complete &&
            strcmp(change_log->changes[index].path, path) == 0)
            return true;
    return false;
}

static bool back_up(pp_change *change) {
    change->offset = atomic_fetch_add(&change_log->backup_size, change->size);
    if (change->offset + change->size > MOST_BACKUP_BYTES)
        return false;
    long from = pp_kernel_call(SYS_openat, AT_FDCWD, change->path, O_RDONLY | O_CLOEXEC);
    long to = pp_kernel_call(SYS_openat, AT_FDCWD, change_log->backup, O_WRONLY | O_CLOEXEC);
    uint64_t left = change->size;
    pp_kernel_call(SYS_lseek, to, change->offset, SEEK_SET);
    for (long sent; left && (sent = pp_kernel_call(SYS_sendfile, to, from, NULL, left)) > 0;)
        left -= (uint64_t)sent;
    pp_kernel_call(SYS_close, from);
    pp_kernel_call(SYS_close, to);
    return !left;
}

static bool add(const char *path, const struct stat *status) {
    uint32_t index = change_log->count++;
    if (index >= PP_LINK_CHANGES)
        return false;
    pp_change *change = &change_log->changes[index];
    memcpy(change->path, path, strlen(path) + 1);
    change->mode = status->st_mode;
    change->times[0] = status->st_atim;
    change->times[1] = status->st_mtim;
    change->size = S_ISREG(status->st_mode) ? (uint64_t)status->st_size : 0;
    change->complete = !change->size || back_up(change);
    return change->complete;
}

static bool is_kernels(const char *path) {
    return !strncmp(path, "/proc/", 6) || !strncmp(path, "/sys/", 5) || !strncmp(path, "/dev/", 5);
}

typedef enum action {
    CREATES,
    REPLACES,
    MOVES
} action;

static void note(int folder, const char *path, action what) {
    if (!change_log || change_log->spoilt || !path || is_kernels(path))
        return;
    char whole[PATH_SIZE];
    struct stat status = {0};
    long found = pp_kernel_call(SYS_newfstatat, folder, path, &status, AT_SYMLINK_NOFOLLOW);
    if (found == 0 ? what == CREATES : found != -ENOENT)
        return;
    bool restorable = found || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode);
    if ((S_ISDIR(status.st_mode) && what == MOVES) || !make_absolute(folder, path, whole) ||
        (restorable && !is_logged(whole) && !add(whole, &status)))
        change_log->spoilt = true;
}

void pp_changes_before_creating(int folder, const char *path) {
    note(folder, path, CREATES);
}

void pp_changes_before_opening(int folder, const char *path, int flags) {
    if (flags & (O_TRUNC | O_CREAT))
        note(folder, path, flags & O_TRUNC ? REPLACES : CREATES);
}

void pp_changes_before_renaming(int from_folder, const char *from, int to_folder, const char *to) {
    note(to_folder, to, REPLACES);
    note(from_folder, from, MOVES);
}

/* Calls that open a descriptor are in descriptor_calls.c, and a few others in shm_watch.c. */

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a parameter list */
#define CHANGES(name, parameters, noting, ...)                                                     \
    int name parameters {                                                                          \
        noting;                                                                                    \
        return PP_ORIGINAL(name)(__VA_ARGS__);                                                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

CHANGES(unlink, (const char *path), note(AT_FDCWD, path, REPLACES), path)
CHANGES(remove, (const char *path), note(AT_FDCWD, path, REPLACES), path)
CHANGES(rmdir, (const char *path), note(AT_FDCWD, path, REPLACES), path)
CHANGES(unlinkat, (int folder, const char *path, int flags), note(folder, path, REPLACES), folder,
        path, flags)
CHANGES(mkdirat, (int folder, const char *path, mode_t mode), note(folder, path, CREATES), folder,
        path, mode)
CHANGES(mkfifo, (const char *path, mode_t mode), note(AT_FDCWD, path, CREATES), path, mode)
CHANGES(symlink, (const char *target, const char *path), note(AT_FDCWD, path, CREATES), target,
        path)
CHANGES(symlinkat, (const char *target, int folder, const char *path), note(folder, path, CREATES),
        target, folder, path)
CHANGES(renameat, (int here, const char *from, int there, const char *to),
        pp_changes_before_renaming(here, from, there, to), here, from, there, to)
CHANGES(renameat2, (int here, const char *from, int there, const char *to, unsigned flags),
        pp_changes_before_renaming(here, from, there, to), here, from, there, to, flags)
