/* A backend whose loops run on the caller, with the one quirk that `--set quirk=NAME` picks. Some
 * quirks are bugs, and the rest only look like them. */
#include <poolproof/backend.h>

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Keeps a function in the stacks that the tests read. */
#define QUIRK __attribute__((noinline)) static pp_backend_status

static void *volatile kept;

static void *work_for_ever(void *unused) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    sem_t never;
    sem_init(&never, 0, 0);
    while (sem_wait(&never) != 0) /* line: worker */
        continue;
    return unused;
}

static void *linger(void *block) {
    nanosleep(&(struct timespec){.tv_nsec = 30L * 1000 * 1000}, NULL);
    free(block);
    return NULL;
}

static void *post(void *semaphore) {
    sem_post(semaphore);
    return NULL;
}

QUIRK none(void) {
    return PP_BACKEND_OK;
}

QUIRK leak_block(void) {
    kept = malloc(48); /* line: leak_block */
    return kept ? PP_BACKEND_OK : PP_BACKEND_NO_MEMORY;
}

QUIRK leak_thread(void) {
    pthread_t thread;
    int error = pthread_create(&thread, NULL, work_for_ever, NULL); /* line: leak_thread */
    return error ? PP_BACKEND_EXHAUSTED : PP_BACKEND_OK;
}

QUIRK leak_descriptor(void) {
    int file = open("/dev/null", O_RDONLY); /* line: leak_descriptor */
    return file < 0 ? PP_BACKEND_FAILED : PP_BACKEND_OK;
}

QUIRK leak_key(void) {
    pthread_key_t key;
    int error = pthread_key_create(&key, NULL); /* line: leak_key */
    return error ? PP_BACKEND_EXHAUSTED : PP_BACKEND_OK;
}

QUIRK free_twice(void) {
    kept = malloc(48); /* line: allocation */
    free(kept);        /* line: first_free */
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the quirk */
    free(kept); /* line: second_free */
    return PP_BACKEND_OK;
}

QUIRK segfault(void) {
    kept = (void *)16;
    *(volatile int *)kept = 1; /* line: segfault */
    return PP_BACKEND_OK;
}

QUIRK call_abort(void) {
    abort(); /* line: call_abort */
}

QUIRK call_exit(void) {
    exit(0); /* line: call_exit */
}

QUIRK hang(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work_for_ever, NULL);
    int error = pthread_join(thread, NULL); /* line: hang */
    return error ? PP_BACKEND_FAILED : PP_BACKEND_OK;
}

QUIRK leave_child(void) {
    if (fork() == 0) {
        sleep(300);
        _exit(0);
    }
    return PP_BACKEND_OK;
}

QUIRK keep_state(void) {
    static bool prepared;
    if (prepared)
        return PP_BACKEND_OK;
    if (!kept && leak_block() != PP_BACKEND_OK)
        return PP_BACKEND_NO_MEMORY;
    if (leak_thread() != PP_BACKEND_OK)
        return PP_BACKEND_EXHAUSTED;
    prepared = true;
    printf("prepared in %d\n", localtime(&(time_t){0}) ? 1970 : 0);
    leak_key();
    return leak_descriptor();
}

QUIRK detach_thread(void) {
    pthread_t thread;
    void *block = malloc(48);
    if (!block || pthread_create(&thread, NULL, linger, block) != 0) {
        free(block);
        return PP_BACKEND_EXHAUSTED;
    }
    pthread_detach(thread);
    return PP_BACKEND_OK;
}

QUIRK leak_on_failure(void) {
    void *first = kept = malloc(48); /* line: leaked_on_failure */
    if (!first)
        return PP_BACKEND_NO_MEMORY;
    void *second = kept = calloc(1, 8); /* line: failed_call */
    if (!second)
        return PP_BACKEND_NO_MEMORY; /* NOLINT(clang-analyzer-unix.Malloc): the quirk */
    free(second);
    free(first);
    return PP_BACKEND_OK;
}

QUIRK hang_on_failure(void) {
    sem_t started;
    sem_init(&started, 0, 0);
    pthread_t thread;
    int error = pthread_create(&thread, NULL, post, &started); /* line: failed_start */
    sem_wait(&started);                                        /* line: vain_wait */
    if (!error)
        pthread_join(thread, NULL);
    return PP_BACKEND_OK;
}

QUIRK stay_broken(void) {
    static bool broken;
    kept = malloc(48);
    broken |= !kept;
    free(kept);
    return broken ? PP_BACKEND_NO_MEMORY : PP_BACKEND_OK;
}

static const struct {
    const char *name;
    pp_backend_status (*on_create)(void);
    size_t indices_dropped;
} quirks[] = {
    {"none", none, 0},
    {"drop_index", none, 1},
    {"leak_block", leak_block, 0},
    {"leak_thread", leak_thread, 0},
    {"leak_descriptor", leak_descriptor, 0},
    {"leak_key", leak_key, 0},
    {"free_twice", free_twice, 0},
    {"segfault", segfault, 0},
    {"call_abort", call_abort, 0},
    {"call_exit", call_exit, 0},
    {"hang", hang, 0},
    {"leave_child", leave_child, 0},
    {"keep_state", keep_state, 0},
    {"detach_thread", detach_thread, 0},
    {"leak_on_failure", leak_on_failure, 0},
    {"hang_on_failure", hang_on_failure, 0},
    {"stay_broken", stay_broken, 0},
};

static size_t chosen;

static pp_backend_status create(const pp_backend_pool_options *options, void **pool) {
    (void)options;
    pp_backend_status status = quirks[chosen].on_create();
    if (status == PP_BACKEND_OK)
        *pool = &chosen;
    return status;
}

static pp_backend_status destroy(void *pool) {
    (void)pool;
    return PP_BACKEND_OK;
}

static pp_backend_status parallel_for(void *pool, size_t count, pp_backend_loop_body body,
                                      void *context) {
    (void)pool;
    for (size_t index = quirks[chosen].indices_dropped; index < count; index++)
        body(context, index);
    return PP_BACKEND_OK;
}

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static const pp_backend_thread_pool thread_pool = {
        .component.size = sizeof thread_pool,
        .create = create,
        .destroy = destroy,
        .parallel_for = parallel_for,
    };
    static const pp_backend description = {
        .size = sizeof description,
        .version = PP_BACKEND_VERSION,
        .name = "quirky",
        .thread_pool = &thread_pool,
    };
    const char *name = host->option("quirk");
    *backend = &description;
    for (chosen = 0; chosen < sizeof quirks / sizeof quirks[0]; chosen++)
        if (strcmp(quirks[chosen].name, name ? name : "none") == 0)
            return PP_BACKEND_OK;
    host->explain("there is no such quirk");
    return PP_BACKEND_INVALID;
}
