#include "reports/journal.h"

#include "reports/memory.h"
#include "reports/printable.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *to_line(const json_t *record, size_t *length) {
    char *line = pp_allocated(json_dumps(record, JSON_COMPACT | JSON_REAL_PRECISION(12)));
    *length = strlen(line) + 1;
    line[*length - 1] = '\n';
    return line;
}

bool pp_journal_print(FILE *stream, json_t *record) {
    size_t length;
    char *line = to_line(record, &length);
    bool written = fwrite(line, 1, length, stream) == length;
    free(line);
    json_decref(record);
    return written;
}

static bool give_up(pp_journal *journal) {
    journal->broken = true;
    return pp_complain("cannot write %s/" PP_JOURNAL_FILE ": %s", journal->folder->path,
                       strerror(errno));
}

bool pp_journal_open(pp_journal *journal, const pp_folder *folder, off_t length) {
    int file = openat(folder->descriptor, PP_JOURNAL_FILE, O_WRONLY | O_APPEND | O_CLOEXEC);
    *journal = (pp_journal){.folder = folder, .descriptor = file};
    return (file >= 0 && (length < 0 || ftruncate(file, length) == 0)) || give_up(journal);
}

bool pp_journal_append(pp_journal *journal, const json_t *record) {
    size_t length;
    char *line = to_line(record, &length);
    for (size_t done = 0; done < length && !journal->broken;) {
        ssize_t written = write(journal->descriptor, line + done, length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR && !pp_folder_give_up_logs(journal->folder, errno))
            give_up(journal);
    }
    free(line);
    return !journal->broken;
}

bool pp_journal_make_room(const pp_journal *journal, uint64_t bytes) {
    /* Each of the two reports may repeat all that the journal holds. */
    off_t length = lseek(journal->descriptor, 0, SEEK_END);
    uint64_t wanted = 3 * bytes + 2 * (uint64_t)(length > 0 ? length : 0);
    return pp_folder_has_room(journal->folder, wanted) ||
           (pp_folder_give_up_logs(journal->folder, ENOSPC) &&
            pp_folder_has_room(journal->folder, wanted));
}

bool pp_journal_close(pp_journal *journal) {
    /* A network file system may report a full disk only now. */
    if (!journal->broken && fsync(journal->descriptor) != 0)
        give_up(journal);
    if (journal->descriptor >= 0)
        close(journal->descriptor);
    return !journal->broken;
}
