#include "worker/protocol.h"

#include <errno.h>
#include <sys/socket.h>
#include <time.h>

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
