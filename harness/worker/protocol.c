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

bool pp_protocol_receive_request(pp_request *request, char text[PP_REQUEST_LONGEST_TEXT + 1]) {
    if (!pp_protocol_receive(PP_WORKER_SOCKET, request, sizeof *request) ||
        request->length > PP_REQUEST_LONGEST_TEXT ||
        !pp_protocol_receive(PP_WORKER_SOCKET, text, request->length))
        return false;
    text[request->length] = '\0';
    return true;
}
