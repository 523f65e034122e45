/* A made-up file is opened as a file in memory. A made-up folder is opened as a real one, whose
 * descriptor is then answered for here. So nothing is written to disk, and no privilege is needed.
 */
#undef _FORTIFY_SOURCE
#include "probe/machine/file_calls.h"

#include "probe/interpose/real.h"
#include "probe/kernel.h"
#include "probe/machine/files.h"
#include "probe/owner.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    LONGEST_PATH = 128,
    MOST_OPEN_FOLDERS = 64
};

typedef struct open_folder {
    _Atomic int taken_by; /* its descriptor plus one; 0 while free */
    char path[LONGEST_PATH];
    unsigned position;
    struct dirent64 entry;
} open_folder;

static open_folder folders[MOST_OPEN_FOLDERS];
static atomic_bool any_folder;

static open_folder *find_folder(int descriptor) {
    for (int index = 0; any_folder && descriptor >= 0 && index < MOST_OPEN_FOLDERS; index++)
        if (folders[index].taken_by == descriptor + 1)
            return &folders[index];
    return NULL;
}

void pp_machine_closing(int descriptor) {
    open_folder *folder = find_folder(descriptor);
    if (folder)
        folder->taken_by = 0;
}

static bool is_own_folder(const char *name) {
    return strncmp(name, "thread-self/", strlen("thread-self/")) == 0 ||
           (strspn(name, "0123456789") > 0 && strtol(name, NULL, 10) == getpid());
}

/* Adds the parts of `path` to `whole`. Returns false if they do not fit. */
static bool append(char *whole, const char *path) {
    while (*(path += strspn(path, "/"))) {
        size_t length = strcspn(path, "/"), used = strlen(whole), room = LONGEST_PATH - used;
        bool is_self = strcmp(whole, "/proc") == 0 && is_own_folder(path);
        if (!(length == 1 && *path == '.') &&
            (size_t)snprintf(whole + used, room, "/%.*s", (int)(is_self ? strlen("self") : length),
                             is_self ? "self" : path) >= room)
            return false;
        path += length;
    }
    return true;
}

/* Writes the path as files.h wants it to `whole`, unless it is a real one. */
static pp_path_kind resolve(int folder, const char *path, char *whole) {
    const char *volatile given = path; /* declared non-null, but the kernel answers EFAULT */
    if (!given)
        return PP_PATH_REAL;
    const open_folder *base = *path == '/' ? NULL : find_folder(folder);
    const char *first = path + strspn(path, "/");
    if (!base &&
        (*path != '/' || (strncmp(first, "sys/", 4) != 0 && strncmp(first, "proc/", 5) != 0)))
        return PP_PATH_REAL;
    *whole = '\0';
    return append(whole, base ? base->path : "") && append(whole, path)
               ? pp_machine_file(whole, NULL)
               : PP_PATH_REAL;
}

/* These two give a descriptor or a negated errno. */

static long open_file(const char *path, int flags) {
    long descriptor =
        pp_kernel_call(SYS_memfd_create, "made-up", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
    if (descriptor < 0)
        return descriptor;
    pp_owner owner = pp_owner_swap(PP_OWNER_HARNESS);
    long copy = pp_kernel_call(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, 0);
    FILE *text = copy < 0 ? NULL : fdopen((int)copy, "w");
    if (text)
        pp_machine_file(path, text);
    else
        pp_kernel_call(SYS_close, copy);
    bool written = text && fclose(text) == 0;
    pp_owner_swap(owner);
    if (written && pp_kernel_call(SYS_lseek, descriptor, 0, SEEK_SET) == 0)
        return descriptor;
    pp_kernel_call(SYS_close, descriptor);
    return copy < 0 ? copy : -ENOMEM;
}

static long open_stand_in(const char *path, int flags) {
    long descriptor =
        pp_kernel_call(SYS_openat, AT_FDCWD, "/proc", O_DIRECTORY | (flags & O_CLOEXEC));
    if (descriptor < 0)
        return descriptor;
    any_folder = true;
    for (open_folder *folder = folders; folder < folders + MOST_OPEN_FOLDERS; folder++) {
        if (atomic_compare_exchange_strong(&folder->taken_by, &(int){0}, (int)descriptor + 1)) {
            memcpy(folder->path, path, strlen(path) + 1);
            folder->position = 0;
            return descriptor;
        }
    }
    pp_kernel_call(SYS_close, descriptor);
    return -EMFILE;
}

bool pp_machine_open(int folder, const char *path, int flags, int *descriptor) {
    char whole[LONGEST_PATH];
    pp_path_kind kind = resolve(folder, path, whole);
    if (kind == PP_PATH_REAL)
        return false;
    long result = kind == PP_PATH_ABSENT            ? -ENOENT
                  : (flags & O_ACCMODE) != O_RDONLY ? -EACCES
                  : kind == PP_PATH_FOLDER          ? open_stand_in(whole, flags)
                  : flags & O_DIRECTORY             ? -ENOTDIR
                                                    : open_file(whole, flags);
    if (result < 0)
        errno = (int)-result;
    *descriptor = result < 0 ? -1 : (int)result;
    return true;
}

/* Closes a descriptor that no stream could be made of, and leaves errno alone. */
static void abandon(int descriptor) {
    pp_machine_closing(descriptor);
    pp_kernel_call(SYS_close, descriptor);
}

bool pp_machine_open_stream(const char *path, const char *mode, FILE **stream) {
    int descriptor, access = *mode == 'r' && !strchr(mode, '+') ? O_RDONLY : O_RDWR;
    if (!pp_machine_open(AT_FDCWD, path, access | O_CLOEXEC, &descriptor))
        return false;
    *stream = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!*stream && descriptor >= 0)
        abandon(descriptor);
    return true;
}

bool pp_machine_open_folder(const char *path, DIR **stream) {
    int descriptor;
    if (!pp_machine_open(AT_FDCWD, path, O_DIRECTORY | O_CLOEXEC, &descriptor))
        return false;
    *stream = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!*stream && descriptor >= 0)
        abandon(descriptor);
    return true;
}

PP_INTERPOSER FILE *setmntent(const char *path, const char *mode) {
    FILE *stream;
    return pp_machine_open_stream(path, mode, &stream) ? stream
                                                       : PP_ORIGINAL(setmntent)(path, mode);
}

PP_INTERPOSER struct dirent64 *readdir64(DIR *stream) {
    open_folder *folder = find_folder(dirfd(stream));
    if (!folder)
        return PP_ORIGINAL(readdir64)(stream);
    struct dirent64 *entry = &folder->entry;
    pp_path_kind kind = pp_machine_folder_entry(folder->path, folder->position, entry->d_name,
                                                sizeof entry->d_name);
    if (kind == PP_PATH_ABSENT)
        return NULL;
    entry->d_ino = ++folder->position;
    entry->d_reclen = sizeof *entry;
    entry->d_type = kind == PP_PATH_FOLDER ? DT_DIR : DT_REG;
    return entry;
}

PP_INTERPOSER void rewinddir(DIR *stream) {
    open_folder *folder = find_folder(dirfd(stream));
    if (folder)
        folder->position = 0;
    PP_ORIGINAL(rewinddir)(stream);
}

/* Returns `path`, or a real one that is of the same kind as the made-up one. */
static const char *like(int folder, const char *path) {
    static const char *const real[] = {[PP_PATH_ABSENT] = "/proc/self/absent",
                                       [PP_PATH_FILE] = "/proc/self/stat",
                                       [PP_PATH_FOLDER] = "/proc"};
    char whole[LONGEST_PATH];
    pp_path_kind kind = resolve(folder, path, whole);
    return kind == PP_PATH_REAL ? path : real[kind];
}

PP_INTERPOSER int access(const char *path, int mode) {
    return PP_REAL(access)(like(AT_FDCWD, path), mode);
}

PP_INTERPOSER int faccessat(int folder, const char *path, int mode, int flags) {
    return PP_ORIGINAL(faccessat)(folder, like(folder, path), mode, flags);
}

PP_INTERPOSER int fstatat(int folder, const char *path, struct stat *status, int flags) {
    return PP_REAL(fstatat)(folder, like(folder, path), status, flags);
}

PP_INTERPOSER int stat(const char *path, struct stat *status) {
    return fstatat(AT_FDCWD, path, status, 0);
}

PP_INTERPOSER int lstat(const char *path, struct stat *status) {
    return fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

/* On a 64-bit system the two forms of each structure are the same. */

PP_INTERPOSER struct dirent *readdir(DIR *stream) {
    return (struct dirent *)readdir64(stream);
}

PP_INTERPOSER int fstatat64(int folder, const char *path, struct stat64 *status, int flags) {
    return fstatat(folder, path, (struct stat *)status, flags);
}

PP_INTERPOSER int stat64(const char *path, struct stat64 *status) {
    return stat(path, (struct stat *)status);
}

PP_INTERPOSER int lstat64(const char *path, struct stat64 *status) {
    return lstat(path, (struct stat *)status);
}
