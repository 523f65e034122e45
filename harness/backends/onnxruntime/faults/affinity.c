/* Usage: affinity TEXT
 *
 * Says whether a pool of two threads accepts an affinity string, and the most memory that it took.
 */
#include "identity_session.h"

#include <stdio.h>
#include <sys/resource.h>

int main(int count, char **arguments) {
    const OrtApi *ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    OrtEnv *environment = NULL;
    OrtSessionOptions *options = NULL;
    OrtSession *session = NULL;
    if (count != 2 || ort->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "", &environment) ||
        ort->CreateSessionOptions(&options) || ort->SetIntraOpNumThreads(options, 2) ||
        ort->AddSessionConfigEntry(options, "session.intra_op_thread_affinities", arguments[1]))
        return 2;
    OrtStatus *status = identity_session(ort, environment, options, &session);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%s in %ld MiB\n", status ? "refused" : "accepted", usage.ru_maxrss / 1024);
    return 0;
}
