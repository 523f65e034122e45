/* A backend that misbehaves on request: as it loads, as it opens (--set open=...), or as it creates
 * a pool (--set create=...). */
#include <poolproof/backend.h>

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *on_create;
static sem_t question, answer;

static bool is(const char *value, const char *word) {
    return value && strcmp(value, word) == 0;
}

static void *answer_questions(void *unused) {
    while (sem_wait(&question) == 0)
        sem_post(&answer);
    return unused;
}

static inline __attribute__((always_inline)) void wait_for_ever(void) {
    for (;;)
        pause();
}

static void *hang_too(void *unused) {
    wait_for_ever();
    return unused;
}

__attribute__((noinline)) static void misbehave(const char *how) {
    pthread_t thread;
    if (is(how, "crashing"))
        raise(SIGSEGV);
    if (is(how, "aborting"))
        abort();
    if (is(how, "exiting"))
        exit(0);
    if (is(how, "killed"))
        raise(SIGKILL);
    if (is(how, "deaf") && syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){UINT64_MAX}, NULL,
                                   sizeof(uint64_t)) == 0)
        wait_for_ever();
    if (is(how, "threaded"))
        pthread_create(&thread, NULL, answer_questions, NULL);
    if (is(how, "hanging") && pthread_create(&thread, NULL, hang_too, NULL) == 0)
        wait_for_ever();
}

__attribute__((constructor)) static void load(void) {
    sem_init(&question, 0, 0);
    sem_init(&answer, 0, 0);
    misbehave(AS_IT_LOADS);
}

static pp_backend_status create(const pp_backend_pool_options *options, void **pool) {
    (void)options;
    static int age;
    if (is(on_create, "ageing") && ++age > 20)
        return PP_BACKEND_EXHAUSTED;
    misbehave(on_create);
    /* In a fork of the process that loaded us, nobody would answer. */
    if (is(AS_IT_LOADS, "threaded") && sem_post(&question) == 0)
        sem_wait(&answer);
    *pool = &answer;
    return PP_BACKEND_OK;
}

static pp_backend_status destroy(void *pool) {
    (void)pool;
    return PP_BACKEND_OK;
}

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static const pp_backend_thread_pool pool = {
        .component.size = sizeof pool, .create = create, .destroy = destroy};
    static pp_backend description = {.size = sizeof description,
                                     .name = "unruly",
                                     .library_version = "<1&2>",
                                     .thread_pool = &pool};
    on_create = host->option("create");
    misbehave(host->option("open"));
    description.version = PP_BACKEND_VERSION + is(host->option("open"), "too-new");
    *backend = &description;
    return PP_BACKEND_OK;
}
