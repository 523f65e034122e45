/* Usage: workers default-size|stranded|own-release
 *
 *   default-size   a process that may use one CPU still gets a thread for each core
 *   stranded       a task that is given to a blocked worker waits, while another worker sleeps
 *   own-release    a session that is released from its own worker never ends */
#include "identity_session.h"

#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const OrtApi *ort;
static OrtSession *session;
static sem_t reached;

static void must(const OrtStatus *status) {
    if (status)
        exit(2);
}

static void open_session(int threads) {
    OrtEnv *environment = NULL;
    OrtSessionOptions *options = NULL;
    must(ort->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "", &environment));
    must(ort->CreateSessionOptions(&options));
    must(ort->SetIntraOpNumThreads(options, threads));
    must(ort->AddSessionConfigEntry(options, "session.intra_op.allow_spinning", "0"));
    must(identity_session(ort, environment, options, &session));
}

static void on_worker(void *job, OrtValue **outputs, size_t count, OrtStatus *status) {
    (void)outputs, (void)count, (void)status;
    if (strcmp(job, "release") == 0)
        ort->ReleaseSession(session);
    sem_post(&reached);
    if (strcmp(job, "block") == 0)
        pause();
}

/* The run has no input, so it fails, which calls the callback just as well. */
static void run_and_wait(const char *job) {
    static const char *const names[] = {"y"};
    static OrtValue *output;
    must(ort->RunAsync(session, NULL, NULL, NULL, 0, names, 1, &output, on_worker, (void *)job));
    sem_wait(&reached);
}

static void default_size(void) {
    cpu_set_t one;
    struct stat tasks;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    open_session(0);
    stat("/proc/self/task", &tasks);
    printf("%d threads for one CPU\n", (int)tasks.st_nlink - 2);
}

int main(int count, char **arguments) {
    const char *fault = count > 1 ? arguments[1] : "";
    ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    sem_init(&reached, 0, 0);
    if (strcmp(fault, "default-size") == 0) {
        default_size();
        return 0;
    }
    open_session(3);
    run_and_wait("nothing");
    fputs("a task ran\n", stderr);
    alarm(2);
    run_and_wait(strcmp(fault, "stranded") == 0 ? "block" : "release");
    for (int i = 0; i < 1000 && strcmp(fault, "stranded") == 0; i++)
        run_and_wait("nothing");
    _exit(0);
}
