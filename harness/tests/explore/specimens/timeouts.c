/* Work under a time limit. Each twin does WORK rounds, well within it; the buggy one never ends. */
#include "specimen.h"

#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_long total;
static atomic_bool done, cancelled, ready;
static sem_t finished;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static long rounds(void) {
    const char *text = getenv("WORK");
    return text ? strtol(text, NULL, 10) : 1;
}

static void finish(void) {
    pthread_mutex_lock(&mutex);
    done = true;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&mutex);
    sem_post(&finished);
}

static void count(void) {
    for (long left = rounds(); left > 0; left -= !buggy)
        total++;
    finish();
}

/* All that the scheduler sees of this is what it sees of a spin. */
static void count_privately(void) {
    for (long left = rounds(), step = !buggy; left > 0 && !cancelled;)
        left -= step;
    finish();
}

static void await_for_a_minute(void (*work)(void)) {
    struct timespec deadline = seconds_ahead(CLOCK_REALTIME, 60);
    sem_init(&finished, 0, 0);
    start(1, work);
    int result = sem_timedwait(&finished, &deadline);
    assert(result == 0);
    join_all();
}

SPECIMEN(limits, under_semaphore) {
    await_for_a_minute(count);
}

SPECIMEN(limits, looks_like_a_spin) {
    await_for_a_minute(count_privately);
}

SPECIMEN(limits, under_condition) {
    struct timespec deadline = seconds_ahead(CLOCK_REALTIME, 60);
    start(1, count_privately);
    pthread_mutex_lock(&mutex);
    while (!done) {
        int error = pthread_cond_timedwait(&changed, &mutex, &deadline);
        assert(!error);
    }
    pthread_mutex_unlock(&mutex);
    join_all();
}

static void sleep_then_abort(void) {
    sleep(5);
    abort();
}

SPECIMEN(limits, under_sleeping_watchdog) {
    start(1, sleep_then_abort);
    count();
}

SPECIMEN(limits, under_ticking_watchdog) {
    start(1, count_privately);
    for (int ticks = 0; !done; ticks++) {
        assert(ticks < 500);
        usleep(10000);
    }
    join_all();
}

SPECIMEN(limits, under_polled_clock) {
    int64_t deadline = nanoseconds() + 5000000000;
    for (long left = rounds(); left > 0; left -= !buggy) {
        bool in_time = nanoseconds() < deadline;
        assert(in_time);
    }
}

SPECIMEN(other, under_alarm) {
    static volatile long sum;
    alarm(1);
    for (long left = rounds(); left > 0; left--)
        sum++;
}

SPECIMEN(other, under_no_limit) {
    start(1, count_privately);
    join_all();
}

SPECIMEN(other, awaits_child) {
    pid_t child = fork();
    if (child == 0)
        _exit(usleep(200000));
    for (int tries = 0; waitpid(child, NULL, WNOHANG) == 0; tries++) {
        assert(tries < 100);
        usleep(100000);
    }
}

static void note_alarm(int number) {
    (void)number;
    sem_post(&finished);
}

SPECIMEN(other, awaits_alarm) {
    struct timespec deadline = seconds_ahead(CLOCK_REALTIME, 60);
    sem_init(&finished, 0, 0);
    signal(SIGALRM, note_alarm);
    ualarm(200000, 0);
    int result = sem_timedwait(&finished, &deadline);
    assert(result == 0 || sem_trywait(&finished) == 0);
}

static void get_ready(void) {
    ready = true;
}

static void count_for_ever_unless_ready(void) {
    if (!ready)
        while (buggy)
            total++;
    finish();
}

SPECIMEN(other, endless_in_some_schedules) {
    start(1, get_ready);
    await_for_a_minute(count_for_ever_unless_ready);
}

static void add_carelessly(void) {
    total = total + 1;
}

static void spin_until_cancelled(void) {
    while (!cancelled)
        continue;
}

static void race_to_add(void) {
    total = 0;
    race(add_carelessly, add_carelessly);
    assert(total == 2);
}

SPECIMEN(other, race_after_spin) {
    start(1, spin_until_cancelled);
    usleep(100000);
    cancelled = true;
    join_all();
    race_to_add();
}

SPECIMEN(other, fails_once_after_work) {
    struct timespec deadline = seconds_ahead(CLOCK_REALTIME, 1);
    sem_init(&finished, 0, 0);
    start(1, count);
    sem_timedwait(&finished, &deadline);
    join_all();
    int made = mkdir("failed", 0700);
    assert(made != 0);
}

SPECIMEN(other, race_after_work) {
    await_for_a_minute(count_privately);
    race_to_add();
}

static int channel[2];

static void write_thrice(void) {
    for (int round = 0; round < 3; round++) {
        usleep(5000);
        ssize_t written = write(channel[1], "", 1);
        assert(written == 1);
    }
}

static void take_byte(int found) {
    char byte;
    assert(found == 1 && read(channel[0], &byte, 1) == 1);
}

SPECIMEN(other, polls_descriptor) {
    int result = pipe(channel), set = epoll_create1(0);
    assert(result == 0);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(set, EPOLL_CTL_ADD, channel[0], &event);
    fd_set reads;
    FD_ZERO(&reads);
    FD_SET(channel[0], &reads);
    start(1, write_thrice);
    take_byte(poll(&(struct pollfd){channel[0], POLLIN, 0}, 1, 50));
    take_byte(select(channel[0] + 1, &reads, NULL, NULL, &(struct timeval){0, 50000}));
    take_byte(epoll_wait(set, &event, 1, 50));
    join_all();
}
