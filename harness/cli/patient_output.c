#include "cli/patient_output.h"

#include "reports/memory.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* A short count is how a cookie's writer reports an error. */
static ssize_t write_all(void *cookie, const char *bytes, size_t size) {
    struct pollfd output = {*(const int *)cookie, POLLOUT, 0};
    size_t done = 0;
    while (done < size) {
        ssize_t written = write(output.fd, bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&output, 1, -1);
        else if (errno != EINTR)
            break;
    }
    return (ssize_t)done;
}

static FILE *open_patient(const int *descriptor, int buffering) {
    FILE *stream = pp_allocated(
        fopencookie((void *)descriptor, "w", (cookie_io_functions_t){.write = write_all}));
    setvbuf(stream, NULL, buffering, 0);
    return stream;
}

void pp_output_make_patient(void) {
    static const int output = STDOUT_FILENO, error = STDERR_FILENO;
    stdout = open_patient(&output, isatty(output) ? _IOLBF : _IOFBF);
    stderr = open_patient(&error, _IOLBF);
}
