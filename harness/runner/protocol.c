#include "runner/protocol.h"

#include <errno.h>
#include <sys/socket.h>
#include <time.h>

/* One shared library fewer in a worker makes each of its forks cheaper. */
#define XXH_INLINE_ALL
#include <xxhash.h>

bool pp_protocol_send(int socket, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent > 0)
            done += (size_t)sent;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool pp_protocol_receive(int socket, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t received = recv(socket, (char *)bytes + done, size - done, 0);
        if (received > 0)
            done += (size_t)received;
        else if (received == 0 || errno != EINTR)
            return false;
    }
    return true;
}

uint64_t pp_protocol_name_hash(const char *name, size_t length) {
    /* 49 bits take seven bytes of a token, and are ample for one file. */
    return XXH64(name, length, 0) >> 15;
}

double pp_protocol_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
