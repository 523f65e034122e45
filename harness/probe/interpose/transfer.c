/* Reads and writes, which a signal can interrupt while a pipe, eventfd or socket is not ready. */
#undef _FORTIFY_SOURCE
#include "probe/interpose/interruption.h"
#include "probe/interpose/real.h"
#include "probe/kernel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

static bool is_interrupted(const char *call, int descriptor, size_t size, short events) {
    if (!pp_interruption_looms() || size == 0 || !pp_descriptor_would_block(descriptor, events))
        return false;
    long flags = pp_kernel_call(SYS_fcntl, descriptor, F_GETFL);
    long wrong_way = events == POLLIN ? O_WRONLY : O_RDONLY;
    return flags >= 0 && !(flags & O_NONBLOCK) && (flags & O_ACCMODE) != wrong_way &&
           pp_interruption_strikes(call, NULL);
}

PP_INTERPOSER ssize_t read(int descriptor, void *bytes, size_t size) {
    return is_interrupted(__func__, descriptor, size, POLLIN)
               ? -1
               : PP_REAL(read)(descriptor, bytes, size);
}

PP_INTERPOSER ssize_t write(int descriptor, const void *bytes, size_t size) {
    return is_interrupted(__func__, descriptor, size, POLLOUT)
               ? -1
               : PP_REAL(write)(descriptor, bytes, size);
}

/* What read becomes under _FORTIFY_SOURCE. */
ssize_t __read_chk(int descriptor, void *bytes, size_t size, size_t room);

PP_INTERPOSER ssize_t __read_chk(int descriptor, void *bytes, size_t size, size_t room) {
    return size > room ? PP_ORIGINAL(__read_chk)(descriptor, bytes, size, room)
                       : read(descriptor, bytes, size);
}

PP_INTERPOSER int eventfd_read(int descriptor, eventfd_t *value) {
    return read(descriptor, value, sizeof *value) == sizeof *value ? 0 : -1;
}

PP_INTERPOSER int eventfd_write(int descriptor, eventfd_t value) {
    return write(descriptor, &value, sizeof value) == sizeof value ? 0 : -1;
}
