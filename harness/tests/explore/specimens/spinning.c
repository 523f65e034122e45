/* Loops that wait without blocking, and waits that the scheduler cannot see. */
#include "specimen.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static _Atomic int flag, sleeping;
static volatile int data;
static sem_t alarm_clock;

static void publish(void) {
    data = !buggy;
    flag = 1;
    if (buggy)
        data = 1;
}

static void spin_then_read(void) {
    while (!flag)
        continue;
    assert(data);
}

SPECIMEN(memory, flag_before_data) {
    start(2, spin_then_read);
    start(1, publish);
    join_all();
}

static void add_under_spinlock(void) {
    if (buggy) {
        while (flag)
            continue;
        flag = 1;
    } else {
        while (atomic_exchange(&flag, 1))
            continue;
    }
    data++;
    flag = 0;
}

SPECIMEN(memory, test_then_set) {
    start(3, add_under_spinlock);
    join_all();
    assert(data == 3);
}

static void spin_then_sleep(void) {
    int64_t deadline = nanoseconds() + 200000;
    for (int spins = 1; !flag; spins++)
        if (spins % 64 == 0 && nanoseconds() > deadline) {
            sleeping = 1;
            if (buggy || !flag)
                sem_wait(&alarm_clock);
        }
}

static void raise_flag(void) {
    flag = 1;
    if (sleeping)
        sem_post(&alarm_clock);
}

SPECIMEN(memory, wake_up_lost_after_spinning) {
    sem_init(&alarm_clock, 0, 0);
    race(spin_then_sleep, raise_flag);
}

static __attribute__((noinline)) bool is_time_up(unsigned *turns, int64_t deadline) {
    return ++*turns % 256 == 0 && nanoseconds() > deadline;
}

/* The count is in memory and changes at each turn, as if the loop were getting somewhere. */
SPECIMEN(hurried, counts_turns_in_memory) {
    unsigned turns = 0;
    for (int64_t deadline = nanoseconds() + 1000000; !flag && !is_time_up(&turns, deadline);)
        continue;
    assert(turns <= 16 * 256);
}

static void spin_five_seconds(void) {
    for (int64_t deadline = nanoseconds() + 5000000000; !flag;) {
        bool in_time = nanoseconds() < deadline;
        assert(in_time);
    }
}

static void sleep_then_raise(void) {
    sleep(buggy ? 6 : 1);
    flag = 1;
}

SPECIMEN(calls, spin_outlasted_by_sleep) {
    race(spin_five_seconds, sleep_then_raise);
}

static void count_until_told(void) {
    while (!flag)
        data++;
}

SPECIMEN(other, busy_until_told) {
    race(count_until_told, sleep_then_raise);
}

static void compute_on_constants(void) {
    for (int round = 0; round < 100000 + data; round++)
        continue;
    sem_post(&alarm_clock);
}

SPECIMEN(other, computes_within_timeout) {
    struct timespec deadline = seconds_ahead(CLOCK_REALTIME, 1);
    sem_init(&alarm_clock, 0, 0);
    start(1, compute_on_constants);
    int result = sem_timedwait(&alarm_clock, &deadline);
    assert(result == 0);
    join_all();
}

static void compute_at_length(void) {
    for (int round = 0; buggy || round < 3000000; round++)
        data++;
    sem_post(&alarm_clock);
}

SPECIMEN(other, computes_at_length) {
    struct timespec deadline = seconds_ahead(CLOCK_REALTIME, 1);
    sem_init(&alarm_clock, 0, 0);
    start(1, compute_at_length);
    int result = sem_timedwait(&alarm_clock, &deadline);
    assert(result == 0);
    join_all();
}

SPECIMEN(other, endless_spin) {
    start(1, spin_then_read);
    join_all();
}

static pthread_mutex_t outer = PTHREAD_MUTEX_INITIALIZER, inner = PTHREAD_MUTEX_INITIALIZER;

/* A round takes 8 steps and ends with the lock held, as does every power of two of steps. */
static void lock_both_or_back_off(void) {
    int error = 1;
    pthread_mutex_lock(&outer);
    while (error) {
        for (int tries = 0; error && tries < 3; tries++)
            error = pthread_mutex_trylock(&inner);
        pthread_mutex_unlock(&outer);
        pthread_mutex_lock(&outer);
        for (int tries = 0; error && tries < 2; tries++)
            error = pthread_mutex_trylock(&inner);
    }
    pthread_mutex_unlock(&inner);
    pthread_mutex_unlock(&outer);
}

/* The main thread can go on only in the moments in which the other has let go. */
SPECIMEN(other, backs_off) {
    pthread_mutex_lock(&inner);
    start(1, lock_both_or_back_off);
    pthread_mutex_lock(&outer);
    pthread_mutex_unlock(&outer);
    pthread_mutex_unlock(&inner);
    join_all();
}

static void print_processors(void) {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    printf("%d processors\n", CPU_COUNT(&allowed));
}

SPECIMEN(other, count_processors) {
    race(print_processors, print_processors);
    exit(1);
}

static void fork_and_wait(void) {
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        raise_flag();
        _exit(7);
    }
    waitpid(child, &status, 0);
    assert(WEXITSTATUS(status) == 7);
}

SPECIMEN(other, forks) {
    race(fork_and_wait, raise_flag);
}

static void work_until_told(void) {
    static volatile char work[4096];
    for (size_t round = 0; !flag; round++)
        work[round % sizeof work]++;
}

/* Only where this file is not instrumented. */
SPECIMEN(unseen, works_until_told) {
    race(work_until_told, publish);
}

static int channel[2];

static void read_channel(void) {
    char byte;
    ssize_t count = read(channel[0], &byte, 1);
    assert(count == 1);
}

static void write_channel(void) {
    ssize_t count = write(channel[1], "", 1);
    assert(count == 1);
}

SPECIMEN(unseen, blocking_read) {
    int result = pipe(channel);
    assert(result == 0);
    race(read_channel, write_channel);
}

/* The C library makes this call for itself, where nothing traps it. */
static void private_futex(int operation, int value) {
    long (*call)(long, ...) = dlsym(dlopen(LIBC_SO, RTLD_NOW), "syscall");
    call(SYS_futex, &flag, operation, value, NULL);
}

static void wait_privately(void) {
    while (!flag)
        private_futex(FUTEX_WAIT_PRIVATE, 0);
}

static void wake_privately(void) {
    flag = 1;
    private_futex(FUTEX_WAKE_PRIVATE, 1);
}

SPECIMEN(unseen, private_futex_call) {
    race(wait_privately, wake_privately);
}

static void post_alarm(int number) {
    (void)number;
    sem_post(&alarm_clock);
}

SPECIMEN(unseen, posted_by_signal) {
    sem_init(&alarm_clock, 0, 0);
    signal(SIGALRM, post_alarm);
    alarm(1);
    while (sem_wait(&alarm_clock) != 0)
        continue;
}
