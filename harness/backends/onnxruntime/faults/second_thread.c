/* Creating a pool deadlocks if its second thread fails to start: the first is joined without being
 * told to end. The header says that a null handle is a failure to create a thread. */
#include <onnxruntime_c_api.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static pthread_t thread;
static OrtThreadWorkerFn work;

static void *run(void *argument) {
    work(argument);
    return NULL;
}

static OrtCustomThreadHandle create(void *starts_left, OrtThreadWorkerFn function, void *argument) {
    if ((*(int *)starts_left)-- <= 0)
        return NULL;
    work = function;
    return pthread_create(&thread, NULL, run, argument) ? NULL : (OrtCustomThreadHandle)&thread;
}

static void join(OrtCustomThreadHandle handle) {
    pthread_join(*(const pthread_t *)handle, NULL);
}

static void create_pool(int starts_left) {
    const OrtApi *ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    OrtThreadingOptions *options = NULL;
    OrtEnv *environment = NULL;
    if (ort->CreateThreadingOptions(&options) || ort->SetGlobalIntraOpNumThreads(options, 3) ||
        ort->SetGlobalInterOpNumThreads(options, 1) ||
        ort->SetGlobalCustomCreateThreadFn(options, create) ||
        ort->SetGlobalCustomJoinThreadFn(options, join) ||
        ort->SetGlobalCustomThreadCreationOptions(options, &starts_left))
        exit(2);
    OrtStatus *status =
        ort->CreateEnvWithGlobalThreadPools(ORT_LOGGING_LEVEL_FATAL, "", options, &environment);
    fprintf(stderr, "creation returned %s\n", status ? "an error" : "a pool");
}

int main(void) {
    create_pool(0);
    alarm(2);
    create_pool(1);
    return 0;
}
