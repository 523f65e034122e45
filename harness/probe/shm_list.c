#include "probe/shm_list.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool pp_shm_file_exists(const pp_shm_file *file) {
    struct stat status;
    /* A faulty backend can write anywhere in its process, here too. */
    return memchr(file->path, '\0', sizeof file->path) &&
           strncmp(file->path, PP_SHM_FOLDER "/", sizeof PP_SHM_FOLDER) == 0 &&
           lstat(file->path, &status) == 0 && (!file->inode || file->inode == status.st_ino);
}

void pp_shm_list_remove(pp_shm_list *list, uint64_t mark) {
    uint64_t latest = list->latest;
    if (latest <= mark)
        return;
    /* Newest first, so that a folder is empty when its turn comes. */
    for (uint64_t serial = latest; serial > mark && latest - serial < PP_SHM_FILES; serial--) {
        pp_shm_file *file = &list->files[serial % PP_SHM_FILES];
        if (file->serial <= mark)
            continue;
        if (pp_shm_file_exists(file) && unlink(file->path) != 0)
            rmdir(file->path);
        file->serial = 0;
    }
    list->latest = mark;
}
