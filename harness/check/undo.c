#include "check/undo.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

bool pp_undo_is_possible(const pp_change_log *log) {
    return log->count && !log->spoilt;
}

static bool restore_file(const pp_change *change, int backup) {
    int file = open(change->path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    off_t offset = (off_t)change->offset, end = offset + (off_t)change->size;
    while (offset < end && sendfile(file, backup, &offset, (size_t)(end - offset)) > 0)
        continue;
    fchmod(file, change->mode & ALLPERMS);
    futimens(file, change->times);
    return close(file) == 0 && offset == end;
}

void pp_undo(pp_change_log *log, int backup) {
    /* What was made from a file that cannot be brought back must stay. */
    for (uint32_t index = MIN(log->count, PP_LINK_CHANGES); index-- > 0 && !log->spoilt;) {
        const pp_change *change = &log->changes[index];
        if (change->complete && S_ISDIR(change->mode))
            mkdir(change->path, change->mode & ALLPERMS);
        else if (change->complete && change->mode)
            log->spoilt = !restore_file(change, backup);
    }
    for (uint32_t index = MIN(log->count, PP_LINK_CHANGES); index-- > 0 && !log->spoilt;) {
        pp_change *change = &log->changes[index];
        if (change->complete && !change->mode)
            remove(change->path);
        change->complete = false;
    }
    if (!log->spoilt && ftruncate(backup, 0) == 0) {
        log->count = 0;
        log->backup_size = 0;
    }
}
