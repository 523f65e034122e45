#include "reports/folder.h"

#include "reports/memory.h"
#include "reports/printable.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define LOCK_FILE ".poolproof.lock"
#define DRAFT_FILE ".poolproof.draft"
#define SHELVED_FILE ".poolproof.shelved"
#define LOG_FOLDER "logs"
#define LOG_PREFIX "poolproof-"

static bool cannot(const pp_folder *folder, const char *action, const char *name) {
    return pp_complain("cannot %s %s/%s: %s", action, folder->path, name, strerror(errno));
}

static int make_and_open(const char *path) {
    return g_mkdir_with_parents(path, 0777) == 0 ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                                                 : -1;
}

bool pp_folder_open(pp_folder *folder, const char *path) {
    *folder = (pp_folder){.path = path, .descriptor = make_and_open(path), .lock = -1};
    if (folder->descriptor >= 0 && faccessat(folder->descriptor, ".", W_OK, 0) == 0)
        folder->lock = openat(folder->descriptor, LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (folder->lock < 0)
        return pp_complain("cannot write reports to %s: %s", path, strerror(errno));
    /* Any other error means a file system without locks, which is no reason to refuse a run. */
    if (flock(folder->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return pp_complain("%s is in use by another run; wait for it, or choose another --out",
                           path);
    return true;
}

void pp_folder_close(pp_folder *folder) {
    if (folder->lock >= 0)
        close(folder->lock);
    if (folder->descriptor >= 0)
        close(folder->descriptor);
}

/* Each of our files names Poolproof near its start. */
static bool is_ours(const pp_folder *folder, const char *name, const char *mark) {
    int file = openat(folder->descriptor, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0)
        return false;
    char start[512];
    ssize_t length = read(file, start, sizeof start);
    close(file);
    return length > 0 && memmem(start, (size_t)length, mark, strlen(mark));
}

static bool exists(const pp_folder *folder, const char *name) {
    struct stat status;
    return fstatat(folder->descriptor, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool move_aside(const pp_folder *folder, const char *name) {
    char *aside = NULL;
    for (unsigned number = 1; !aside || exists(folder, aside); number++) {
        free(aside);
        aside = pp_format("%s.%u", name, number);
    }
    bool moved = renameat(folder->descriptor, name, folder->descriptor, aside) == 0;
    if (moved)
        pp_complain("%s/%s was not written by Poolproof; it is now %s", folder->path, name, aside);
    else
        cannot(folder, "move aside", name);
    free(aside);
    return moved;
}

static bool withdraw(const pp_folder *folder, const char *name, const char *mark) {
    if (!exists(folder, name))
        return true;
    if (!is_ours(folder, name, mark))
        return move_aside(folder, name);
    return unlinkat(folder->descriptor, name, 0) == 0 || cannot(folder, "remove", name);
}

bool pp_folder_withdraw_reports(const pp_folder *folder) {
    return withdraw(folder, PP_JUNIT_FILE, "<testsuite name=\"poolproof\"") &&
           withdraw(folder, PP_HTML_FILE, "<title>Poolproof: ");
}

bool pp_folder_shelve_journal(const pp_folder *folder) {
    /* One that a killed run left on the shelf must not come back as the latest. */
    unlinkat(folder->descriptor, SHELVED_FILE, 0);
    if (!exists(folder, PP_JOURNAL_FILE))
        return true;
    if (!is_ours(folder, PP_JOURNAL_FILE, "\"poolproof\":"))
        return move_aside(folder, PP_JOURNAL_FILE);
    return renameat(folder->descriptor, PP_JOURNAL_FILE, folder->descriptor, SHELVED_FILE) == 0 ||
           cannot(folder, "replace", PP_JOURNAL_FILE);
}

void pp_folder_restore_journal(const pp_folder *folder) {
    renameat(folder->descriptor, SHELVED_FILE, folder->descriptor, PP_JOURNAL_FILE);
}

static bool is_log_name(const char *name) {
    const size_t prefix = strlen(LOG_PREFIX), digits = 16;
    return strncmp(name, LOG_PREFIX, prefix) == 0 &&
           strspn(name + prefix, "0123456789abcdef") == digits &&
           strcmp(name + prefix + digits, ".log") == 0;
}

bool pp_folder_is_log(const char *name) {
    const size_t prefix = strlen(LOG_FOLDER "/");
    return strncmp(name, LOG_FOLDER "/", prefix) == 0 && is_log_name(name + prefix);
}

/* Returns how many there were. */
static size_t remove_logs(const pp_folder *folder) {
    g_autofree char *path = pp_format("%s/" LOG_FOLDER, folder->path);
    g_autoptr(GDir) logs = g_dir_open(path, 0, NULL);
    size_t count = 0;
    for (const char *name; logs && (name = g_dir_read_name(logs));) {
        if (!is_log_name(name))
            continue;
        g_autofree char *log = pp_format(LOG_FOLDER "/%s", name);
        pp_folder_remove_log(folder, log);
        count++;
    }
    return count;
}

void pp_folder_discard_journal(const pp_folder *folder) {
    unlinkat(folder->descriptor, SHELVED_FILE, 0);
    remove_logs(folder);
}

bool pp_folder_give_up_logs(const pp_folder *folder, int error) {
    bool freed = (error == ENOSPC || error == EDQUOT) && remove_logs(folder);
    if (freed)
        pp_complain("%s is full, so its logs were deleted to make room for results", folder->path);
    errno = error;
    return freed;
}

bool pp_folder_has_room(const pp_folder *folder, uint64_t bytes) {
    struct statvfs disk;
    return fstatvfs(folder->descriptor, &disk) != 0 || !disk.f_blocks ||
           (uint64_t)disk.f_bavail * disk.f_frsize >= bytes;
}

static bool write_draft(const pp_folder *folder, pp_folder_writer *write, const void *context) {
    const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC;
    int file = openat(folder->descriptor, DRAFT_FILE, flags, 0666);
    if (file < 0)
        return false;
    FILE *stream = pp_allocated(fdopen(file, "w"));
    bool written =
        write(stream, context) && fflush(stream) == 0 && !ferror(stream) && fsync(file) == 0;
    int error = errno;
    fclose(stream);
    errno = error;
    return written;
}

bool pp_folder_replace(const pp_folder *folder, const char *name, pp_folder_writer *write,
                       const void *context) {
    bool written = write_draft(folder, write, context) ||
                   (pp_folder_give_up_logs(folder, errno) && write_draft(folder, write, context));
    if (written && renameat(folder->descriptor, DRAFT_FILE, folder->descriptor, name) == 0)
        return true;
    cannot(folder, "write", name);
    unlinkat(folder->descriptor, DRAFT_FILE, 0);
    return false;
}

char *pp_folder_log_name(uint64_t key) {
    return pp_format(LOG_FOLDER "/" LOG_PREFIX "%016" PRIx64 ".log", key);
}

int pp_folder_create_log(const pp_folder *folder, const char *name) {
    mkdirat(folder->descriptor, LOG_FOLDER, 0777);
    return openat(folder->descriptor, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
}

void pp_folder_remove_log(const pp_folder *folder, const char *name) {
    /* A case may still have it open, which would keep its space in use. A copy that is a hard link
     * to it is somebody's own. */
    int file = openat(folder->descriptor, name, O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    unlinkat(folder->descriptor, name, 0);
    if (file < 0)
        return;
    if (fstat(file, &status) == 0 && status.st_nlink == 0 && ftruncate(file, 0) != 0)
        cannot(folder, "empty", name);
    close(file);
}
