/* A pool of one worker, for tests to compile with one of these faults:
 *
 *   NO_COMPONENT     it offers nothing
 *   THREAD_ON_LOAD   it starts a thread as it loads, and so cannot be scheduled
 *   LOST_WAKE_UP     the worker lets go of the lock between its look for work and its sleep
 *   PLACES=N         create crashes, at N places, if an allocation fails; submit aborts
 *   PLUG_IN=PATH     create loads and unloads that library */
#include <poolproof/backend.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_t worker;
static pp_backend_task task;
static void *task_context;
static bool stopping;

#ifdef THREAD_ON_LOAD
static void *idle(void *unused) {
    while (!unused)
        pause();
    return unused;
}

__attribute__((constructor)) static void start_on_load(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
}
#endif

static void *work(void *unused) {
    pthread_mutex_lock(&lock);
    while (task || !stopping) {
        if (task) {
            task(task_context);
            task = NULL;
            continue;
        }
#ifdef LOST_WAKE_UP
        pthread_mutex_unlock(&lock);
        pthread_mutex_lock(&lock);
#endif
        if (!stopping)
            pthread_cond_wait(&changed, &lock);
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

#ifdef PLACES
#define UNCHECKED                                                                                  \
    if (__COUNTER__ < PLACES) {                                                                    \
        volatile char *block = malloc(1);                                                          \
        *block = 0;                                                                                \
        free((void *)block);                                                                       \
    }
#else
#define UNCHECKED
#endif
#define FIVE_PLACES() UNCHECKED UNCHECKED UNCHECKED UNCHECKED UNCHECKED

static pp_backend_status create(const pp_backend_pool_options *options, void **pool) {
    (void)options;
    FIVE_PLACES();
    FIVE_PLACES();
    FIVE_PLACES();
    FIVE_PLACES();
#ifdef PLUG_IN
    dlclose(dlopen(PLUG_IN, RTLD_NOW));
#endif
    stopping = false;
    *pool = &worker;
    return pthread_create(&worker, NULL, work, NULL) ? PP_BACKEND_EXHAUSTED : PP_BACKEND_OK;
}

static pp_backend_status submit(void *pool, pp_backend_task run, void *context) {
    (void)pool;
#ifdef PLACES
    void *volatile block = malloc(1);
    if (!block)
        abort();
    free(block);
#endif
    pthread_mutex_lock(&lock);
    task = run;
    task_context = context;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    return PP_BACKEND_OK;
}

static pp_backend_status destroy(void *pool) {
    (void)pool;
    pthread_mutex_lock(&lock);
    stopping = true;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    pthread_join(worker, NULL);
    return PP_BACKEND_OK;
}

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static const pp_backend_thread_pool pool = {
        .component.size = sizeof pool, .create = create, .destroy = destroy, .submit = submit};
    static pp_backend description = {.size = sizeof description,
                                     .version = PP_BACKEND_VERSION,
                                     .name = "task pool",
                                     .thread_pool = &pool};
#ifdef NO_COMPONENT
    description.thread_pool = NULL;
#endif
    (void)host;
    *backend = &description;
    return PP_BACKEND_OK;
}
