/* Order that comes from the C library or the kernel. Each bug writes after it has handed over. */
#include "weak.h"

#include <fcntl.h>
#include <semaphore.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

static int parcel;
static atomic_int label;
static void (*announce)(void);

static void send_parcel(void) {
    store(&label, 1, RELAXED);
    if (buggy)
        announce();
    parcel = 7;
    if (!buggy)
        announce();
}

/* The twin must neither race on the parcel nor read a stale label. */
static void hand_over(void (*send_news)(void), void (*await_news)(void)) {
    announce = send_news;
    start(1, send_parcel);
    await_news();
    parcel++;
    assert(load(&label, RELAXED) == 1);
    join_all();
}

static sem_t semaphore;

static void post(void) {
    sem_post(&semaphore);
}

static void try_until_posted(void) {
    AWAIT(sem_trywait(&semaphore) == 0);
}

SPECIMEN(race, written_after_semaphore) {
    sem_init(&semaphore, 0, 0);
    hand_over(post, try_until_posted);
}

static pthread_barrier_t barrier;

static void meet(void) {
    pthread_barrier_wait(&barrier);
}

SPECIMEN(race, written_after_barrier) {
    pthread_barrier_init(&barrier, NULL, 2);
    hand_over(meet, meet);
}

/* The descriptors do not block, since the scheduler cannot see a thread wait in read(). */
static int ends[2];

static void write_token(void) {
    uint64_t token = 1;
    ssize_t sent = write(ends[1], &token, sizeof token);
    assert(sent == sizeof token);
}

static void read_token(void) {
    uint64_t token;
    AWAIT(read(ends[0], &token, sizeof token) == sizeof token);
}

SPECIMEN(race, written_after_pipe) {
    int error = pipe2(ends, O_NONBLOCK);
    assert(!error);
    hand_over(write_token, read_token);
}

SPECIMEN(race, written_after_eventfd) {
    ends[0] = ends[1] = eventfd(0, EFD_NONBLOCK);
    assert(ends[0] >= 0);
    hand_over(write_token, read_token);
}

static void send_token(void) {
    ssize_t sent = send(ends[1], "", 1, 0);
    assert(sent == 1);
}

static void receive_token(void) {
    char token;
    AWAIT(recv(ends[0], &token, 1, MSG_DONTWAIT) == 1);
}

SPECIMEN(race, written_after_socket) {
    int error = socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    assert(!error);
    hand_over(send_token, receive_token);
}

/* Fences in assembly, which instrumentation cannot see, are declared by annotations. */
__attribute__((weak)) void __tsan_acquire(void *address);
__attribute__((weak)) void __tsan_release(void *address);
static atomic_int flag;

static void unseen_fence(void) {
#ifdef __aarch64__
    __asm__ volatile("dmb ish" ::: "memory");
#else
    __asm__ volatile("" ::: "memory");
#endif
}

static void raise_annotated(void) {
    if (__tsan_release)
        __tsan_release(&flag);
    unseen_fence();
    store(&flag, 1, RELAXED);
}

static void await_annotated(void) {
    AWAIT(load(&flag, RELAXED));
    unseen_fence();
    if (__tsan_acquire)
        __tsan_acquire(&flag);
}

SPECIMEN(race, written_after_annotation) {
    hand_over(raise_annotated, await_annotated);
}

/* A mutex also orders what was written before it was taken. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static bool ready;

static void set_ready(void) {
    AWAIT(pthread_mutex_trylock(&mutex) == 0);
    ready = true;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
}

static void await_ready(void) {
    pthread_mutex_lock(&mutex);
    while (!ready) {
        struct timespec limit = seconds_ahead(CLOCK_REALTIME, 60);
        pthread_cond_timedwait(&condition, &mutex, &limit);
    }
    pthread_mutex_unlock(&mutex);
}

SPECIMEN(race, written_after_timed_wait) {
    hand_over(set_ready, await_ready);
}
