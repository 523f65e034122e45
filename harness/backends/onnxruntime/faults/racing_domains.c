/* Two threads make the first sessions that use a custom operator domain. Each sees that the domain
 * is not registered, each registers it, and the second fails. */
#include "identity_session.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static const OrtApi *ort;
static OrtEnv *environment;
static _Thread_local int slow_locks;

/* Widens the gap between the look, which takes no lock, and the registration, which does. */
int pthread_mutex_lock(pthread_mutex_t *mutex) {
    if (slow_locks > 0 && slow_locks--)
        usleep(1000);
    return ((int (*)(pthread_mutex_t *))dlsym(RTLD_NEXT, __func__))(mutex);
}

static void *make_session(void *options) {
    OrtSession *session = NULL;
    slow_locks = 50;
    OrtStatus *status = identity_session(ort, environment, options, &session);
    ort->ReleaseSession(session);
    return status;
}

static OrtStatus *race(const char *name) {
    OrtSessionOptions *options = NULL;
    OrtCustomOpDomain *domain = NULL;
    pthread_t other;
    if (ort->CreateSessionOptions(&options) || ort->SetIntraOpNumThreads(options, 1) ||
        ort->CreateCustomOpDomain(name, &domain) || ort->AddCustomOpDomain(options, domain) ||
        pthread_create(&other, NULL, make_session, options))
        _exit(2);
    void *own = make_session(options), *others = NULL;
    pthread_join(other, &others);
    ort->ReleaseSessionOptions(options);
    ort->ReleaseCustomOpDomain(domain);
    return own ? own : others;
}

int main(void) {
    ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    if (ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "", &environment))
        return 2;
    OrtStatus *status = NULL;
    for (int round = 0; round < 200 && !status; round++) {
        char name[32];
        snprintf(name, sizeof name, "domain%d", round);
        status = race(name);
    }
    puts(status ? ort->GetErrorMessage(status) : "every session was made");
    return 0;
}
