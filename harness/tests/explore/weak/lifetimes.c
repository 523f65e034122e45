/* Memory that passes from one thread to another, on purpose or by being reused. */
#include "weak.h"

#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>

static atomic_int done;
static int *_Atomic lent;

/* Makes the compiler keep, and instrument, the accesses to a local object. */
__attribute__((noinline)) static void scribble(volatile int *words, int count) {
    for (int index = 0; index < count; index++)
        words[index] = index;
}

/* Each session has a lock of its own, but their cache is one static array. */
static void run_session(void) {
    static int static_cache[2];
    int own_cache[2];
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    scribble(buggy ? static_cache : own_cache, 2);
    pthread_mutex_unlock(&lock);
    pthread_mutex_destroy(&lock);
}

SPECIMEN(race, static_cache_shared_by_sessions) {
    race(run_session, run_session);
}

/* A result is written to the caller's own memory, and announced with a relaxed store. */
static void fill_lent(void) {
    int *result;
    AWAIT(result = load(&lent, ACQUIRE));
    *result = 7;
    store(&done, 1, NEEDED(RELEASE));
}

static void lend(int *result) {
    scribble(result, 1);
    store(&lent, result, RELEASE);
    AWAIT(load(&done, ACQUIRE));
    assert(*result == 7);
}

static void lend_stack(void) {
    int result;
    lend(&result);
}

static void lend_thread_local(void) {
    static _Thread_local int result;
    lend(&result);
}

SPECIMEN(race, stack_object_lent) {
    race(lend_stack, fill_lent);
}

SPECIMEN(race, thread_local_lent) {
    race(lend_thread_local, fill_lent);
}

static void detach(void *(*body)(void *)) {
    pthread_t thread;
    int error = pthread_create(&thread, NULL, body, NULL);
    assert(!error);
    pthread_detach(thread);
}

/* A detached thread says that it has finished before its last write. */
static sem_t finished;
static int flushed;

static void *flush_detached(void *unused) {
    if (buggy)
        sem_post(&finished);
    flushed = 1;
    if (!buggy)
        sem_post(&finished);
    return unused;
}

SPECIMEN(race, detached_thread_reports_early) {
    sem_init(&finished, 0, 0);
    detach(flush_detached);
    sem_wait(&finished);
    flushed++;
}

/* A key's destructor runs after the thread's last post, so only a join waits for it. */
static pthread_key_t cache_key;

static void flush_cache(void *count) {
    ++*(int *)count;
}

static void use_thread_cache(void) {
    pthread_setspecific(cache_key, &flushed);
    sem_post(&finished);
}

SPECIMEN(race, key_destructor_not_awaited) {
    sem_init(&finished, 0, 0);
    pthread_key_create(&cache_key, flush_cache);
    start(1, use_thread_cache);
    sem_wait(&finished);
    if (!buggy)
        join_all();
    flushed++;
    join_all();
    assert(flushed == 2);
}

/* One thread gets the addresses that another has given up, with no other order between them. The
 * blocks are too large for the C library to keep for one thread. */
static void use_heap(void) {
    for (int round = 0; round < 2; round++) {
        int *block = malloc(2048);
        scribble(block, 2);
        int *grown = realloc(block, 8192);
        assert(grown);
        scribble(grown, 2);
        free(grown);
    }
}

static void use_mapping(void) {
    int *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert(page != MAP_FAILED && load((atomic_int *)&page[2], RELAXED) == 0);
    scribble(page, 2);
    store((atomic_int *)&page[2], 1, RELAXED);
    store((atomic_int *)&page[2], 0, RELAXED);
    munmap(page, 4096);
}

SPECIMEN(correct, heap_reused) {
    start(3, use_heap);
    join_all();
}

SPECIMEN(correct, mapping_reused) {
    start(3, use_mapping);
    join_all();
}

static void *use_stack(void *unused) {
    static _Thread_local int own[2];
    int local[2];
    scribble(local, 2);
    scribble(own, 2);
    fetch_add(&done, 1, RELAXED);
    return unused;
}

SPECIMEN(correct, stack_of_detached_thread_reused) {
    for (int round = 1; round <= 3; round++) {
        detach(use_stack);
        AWAIT(load(&done, RELAXED) == round);
        usleep(100);
    }
}

/* An atomic is initialised again, plainly, to the value that it last had. Its earlier values are
 * out of reach of the threads that learn of it afterwards. */
static int generation;

static void read_generation(void) {
    AWAIT(load(&done, ACQUIRE));
    assert(__atomic_load_n(&generation, __ATOMIC_RELAXED) == 0);
}

SPECIMEN(correct, atomic_initialised_again) {
    start(1, read_generation);
    __atomic_store_n(&generation, 5, __ATOMIC_RELAXED);
    scribble(&generation, 1);
    store(&done, 1, RELEASE);
    join_all();
}
