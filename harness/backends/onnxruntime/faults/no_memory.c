/* Usage: no_memory COUNT
 *
 * Runs out of memory after COUNT allocations in making a session. The library then has no memory
 * for its error either, and reports success with no session, for which this exits 3. */
#include "../../failing_malloc.h"
#include "identity_session.h"

int main(int count, char **arguments) {
    const OrtApi *ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    OrtEnv *environment = NULL;
    OrtSessionOptions *options = NULL;
    OrtSession *session = NULL;
    if (ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "", &environment) ||
        ort->CreateSessionOptions(&options))
        return 2;
    allocations_left = count > 1 ? atol(arguments[1]) : 0;
    return !identity_session(ort, environment, options, &session) && !session ? 3 : 0;
}
