#include "check/input.h"

#include "clock/suspension.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_BYTES = 256 << 20,
    MOST_SILENT_MILLISECONDS = 30000
};

pp_input pp_input_open(void) {
    struct stat status = {0};
    fstat(STDIN_FILENO, &status);
    pp_input input = {.uncopied = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)};
    input.file = input.uncopied            ? memfd_create("input", MFD_CLOEXEC)
                 : S_ISREG(status.st_mode) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                           : open("/dev/null", O_RDONLY | O_CLOEXEC);
    input.start = lseek(input.file, 0, SEEK_CUR);
    /* A read sets the access time even if it gets nothing, and by whatever route it is made. */
    if (input.uncopied)
        futimens(input.file, (struct timespec[2]){{0}});
    return input;
}

void pp_input_rewind(const pp_input *input) {
    lseek(input->file, input->start, SEEK_SET);
}

bool pp_input_was_missed(const pp_input *input) {
    struct stat status;
    return input->uncopied && fstat(input->file, &status) == 0 && status.st_atime != 0;
}

const char *pp_input_copy(pp_input *input, const _Atomic bool *stop) {
    const int nap = PP_LONGEST_NAP / 1000000;
    char bytes[1 << 16];
    input->uncopied = false;
    off_t size = 0;
    for (int silent = 0; silent < MOST_SILENT_MILLISECONDS && size <= MOST_BYTES && !*stop;) {
        if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, nap) <= 0) {
            silent += nap;
            continue;
        }
        ssize_t length = read(STDIN_FILENO, bytes, sizeof bytes);
        if (length == 0)
            return NULL;
        if (length < 0 || pwrite(input->file, bytes, (size_t)length, size) != length)
            return strerror(errno);
        size += length;
        silent = 0;
    }
    return "the pipe does not end";
}
