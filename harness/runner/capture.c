#include "runner/capture.h"

#include "reports/memory.h"
#include "reports/printable.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* A loop that prints until its timeout must not fill the disk. */
enum {
    LONGEST_LOG = 128 << 20
};

void pp_capture_reset(pp_capture *capture) {
    if (capture->log_name && capture->log >= 0)
        close(capture->log);
    free(capture->log_name);
    capture->log_name = NULL;
    capture->length = capture->logged = 0;
    capture->log_error = 0;
}

/* A log that does not fit goes at once, since results matter more. It may also have been deleted
 * for their sake. */
static void write_log(pp_capture *capture, const char *bytes, size_t length) {
    struct stat status;
    if (capture->log_error)
        return;
    if (fstat(capture->log, &status) == 0 && status.st_nlink == 0)
        capture->log_error = ENOSPC;
    length = MIN(length, LONGEST_LOG - capture->logged);
    while (length && !capture->log_error) {
        ssize_t written = write(capture->log, bytes, length);
        if (written < 0) {
            capture->log_error = errno;
            pp_folder_remove_log(capture->folder, capture->log_name);
            return;
        }
        capture->logged += (size_t)written;
        bytes += written;
        length -= (size_t)written;
    }
}

static void start_log(pp_capture *capture) {
    capture->log_name = pp_folder_log_name(capture->log_key);
    capture->log = pp_folder_create_log(capture->folder, capture->log_name);
    capture->log_error = capture->log < 0 ? errno : 0;
    write_log(capture, capture->kept, capture->length);
}

void pp_capture_add(pp_capture *capture, const char *bytes, size_t length) {
    if (capture->folder && !capture->log_name && capture->length + length > sizeof capture->kept)
        start_log(capture);
    if (capture->log_name)
        write_log(capture, bytes, length);

    size_t used = MIN(capture->length, sizeof capture->kept);
    size_t fitting = MIN(length, sizeof capture->kept - used);
    memcpy(capture->kept + used, bytes, fitting);
    size_t newest = MIN(length - fitting, PP_CAPTURE_TAIL);
    if (newest) {
        char *tail = capture->kept + PP_CAPTURE_HEAD;
        memmove(tail, tail + newest, PP_CAPTURE_TAIL - newest);
        memcpy(tail + PP_CAPTURE_TAIL - newest, bytes + length - newest, newest);
    }
    capture->length += length;
}

static char *describe_log(const pp_capture *capture) {
    if (!capture->log_name)
        return pp_copy("");
    if (capture->log_error)
        return pp_format("; no log was kept: %s", strerror(capture->log_error));
    if (capture->logged < capture->length)
        return pp_format("; the first %d MiB are in %s", LONGEST_LOG >> 20, capture->log_name);
    return pp_format("; all of it is in %s", capture->log_name);
}

char *pp_capture_text(const pp_capture *capture) {
    if (capture->length <= sizeof capture->kept)
        return pp_printable_text(capture->kept, capture->length);
    char *head = pp_printable_text(capture->kept, PP_CAPTURE_HEAD);
    char *tail = pp_printable_text(capture->kept + PP_CAPTURE_HEAD, PP_CAPTURE_TAIL);
    char *log = describe_log(capture);
    char *text = pp_format("%s\n[%" PRIu64 " bytes of output cut here%s]\n%s", head,
                           capture->length - sizeof capture->kept, log, tail);
    free(head);
    free(tail);
    free(log);
    return text;
}
