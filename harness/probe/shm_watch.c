#include "probe/shm_watch.h"

#include "probe/interpose/real.h"
#include "probe/kernel.h"
#include "probe/program/changes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static pp_shm_list *list;
static struct stat top; /* of the folder itself */

static bool look_at(int folder, const char *path, struct stat *status, int flags) {
    return pp_kernel_call(SYS_newfstatat, folder, path, status, flags) == 0;
}

void pp_shm_watch(pp_shm_list *shared) {
    if (look_at(AT_FDCWD, PP_SHM_FOLDER, &top, 0))
        list = shared;
}

uint64_t pp_shm_mark(void) {
    return list ? list->latest : 0;
}

void pp_shm_remove_since(uint64_t mark) {
    if (list)
        pp_shm_list_remove(list, mark);
}

static const pp_shm_file *find_listed(const struct stat *status) {
    if (status->st_dev != top.st_dev)
        return NULL;
    for (uint64_t serial = list->latest, left = PP_SHM_FILES; serial && left; serial--, left--) {
        const pp_shm_file *file = &list->files[serial % PP_SHM_FILES];
        if (file->serial && file->inode == status->st_ino)
            return file;
    }
    return NULL;
}

/* Folders that were there before are left alone: one may be the user's place of work. */
static const char *watched_folder(int folder, const char *path, size_t length) {
    char parent[PATH_MAX];
    struct stat status;
    if (snprintf(parent, sizeof parent, "%.*s.", (int)length, path) >= (int)sizeof parent ||
        !look_at(folder, parent, &status, 0))
        return NULL;
    if (status.st_dev == top.st_dev && status.st_ino == top.st_ino)
        return PP_SHM_FOLDER;
    const pp_shm_file *listed = find_listed(&status);
    return listed ? listed->path : NULL;
}

static pp_shm_file *take_place(void) {
    int error = errno;
    pp_shm_file *found = NULL;
    for (int tries = 0; !found && tries < PP_SHM_FILES; tries++) {
        pp_shm_file *file = &list->files[++list->latest % PP_SHM_FILES];
        if (!file->serial || (file->inode && !pp_shm_file_exists(file)))
            found = file;
    }
    errno = error;
    return found;
}

static pp_shm_file *add(int folder, const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *parent = watched_folder(folder, path, (size_t)(name - path));
    pp_shm_file *file = parent ? take_place() : NULL;
    if (!file)
        return NULL;
    file->serial = 0;
    file->inode = 0;
    if (snprintf(file->path, sizeof file->path, "%s/%s", parent, name) >= (int)sizeof file->path)
        return NULL;
    file->serial = list->latest;
    return file;
}

pp_shm_file *pp_shm_claim(int folder, const char *path) {
    struct stat status;
    return list && pp_kernel_call(SYS_newfstatat, folder, path, &status, AT_SYMLINK_NOFOLLOW) ==
                       -ENOENT
               ? add(folder, path)
               : NULL;
}

pp_shm_file *pp_shm_claim_name(const char *prefix, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, PP_SHM_FOLDER "/%s%s", prefix, name + strspn(name, "/"));
    return pp_shm_claim(AT_FDCWD, path);
}

void pp_shm_settle(pp_shm_file *claim, bool created) {
    struct stat status;
    if (!claim)
        return;
    if (created && look_at(AT_FDCWD, claim->path, &status, AT_SYMLINK_NOFOLLOW))
        claim->inode = status.st_ino;
    else
        claim->serial = 0;
}

void pp_shm_created(const char *path) {
    if (list)
        pp_shm_settle(add(AT_FDCWD, path), true);
}

/* Calls that open a descriptor are in descriptor_calls.c. */

sem_t *sem_open(const char *name, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    unsigned value = flags & O_CREAT ? va_arg(rest, unsigned) : 0;
    va_end(rest);
    __typeof__(&sem_open) original = PP_ORIGINAL(sem_open);
    pp_shm_file *claim = flags & O_CREAT ? pp_shm_claim_name("sem.", name) : NULL;
    sem_t *opened = claim ? original(name, flags | O_EXCL, mode, value) : SEM_FAILED;
    pp_shm_settle(claim, opened != SEM_FAILED);
    return opened != SEM_FAILED ? opened : original(name, flags, mode, value);
}

int mkdir(const char *path, mode_t mode) {
    pp_changes_before_creating(AT_FDCWD, path);
    pp_shm_file *claim = pp_shm_claim(AT_FDCWD, path);
    int result = PP_ORIGINAL(mkdir)(path, mode);
    pp_shm_settle(claim, result == 0);
    return result;
}

char *mkdtemp(char *pattern) {
    char *made = PP_ORIGINAL(mkdtemp)(pattern);
    if (made)
        pp_shm_created(made);
    return made;
}

/* A file of ours stays ours under a new name, unless it replaces one that was not. */
static pp_shm_file *claim_new_name(const char *from, const char *to) {
    struct stat status;
    if (!list || !look_at(AT_FDCWD, from, &status, AT_SYMLINK_NOFOLLOW) || !find_listed(&status))
        return NULL;
    uint64_t inode = status.st_ino;
    if (look_at(AT_FDCWD, to, &status, AT_SYMLINK_NOFOLLOW) && !find_listed(&status))
        return NULL;
    pp_shm_file *claim = add(AT_FDCWD, to);
    if (claim)
        claim->inode = inode;
    return claim;
}

int rename(const char *from, const char *to) {
    pp_changes_before_renaming(AT_FDCWD, from, AT_FDCWD, to);
    pp_shm_file *claim = claim_new_name(from, to);
    int result = PP_ORIGINAL(rename)(from, to);
    pp_shm_settle(claim, result == 0);
    return result;
}

int link(const char *from, const char *to) {
    pp_changes_before_creating(AT_FDCWD, to);
    pp_shm_file *claim = claim_new_name(from, to);
    int result = PP_ORIGINAL(link)(from, to);
    pp_shm_settle(claim, result == 0);
    return result;
}
