/* Fails each of a session's allocations in turn, in a process of its own. Some abort, and for some
 * the C library reports a double free. */
#include "../../failing_malloc.h"
#include "identity_session.h"

#include <sys/wait.h>
#include <unistd.h>

int main(void) {
    const OrtApi *ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    OrtEnv *environment = NULL;
    OrtSessionOptions *options = NULL;
    OrtSession *session = NULL;
    /* The first session makes what is made once, and this one starts no threads. */
    if (ort->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "", &environment) ||
        ort->CreateSessionOptions(&options) || ort->SetIntraOpNumThreads(options, 1) ||
        identity_session(ort, environment, options, &session))
        return 2;
    for (long count = 0; count < 1000; count++) {
        if (fork() == 0) {
            alarm(2);
            allocations_afterwards = -1;
            allocations_left = count;
            _exit(identity_session(ort, environment, options, &session) != NULL);
        }
        wait(NULL);
    }
    return 0;
}
