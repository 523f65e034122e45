/* Loops that wait without a call, for the build that is not instrumented. */
#include "specimen.h"

#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#ifdef __x86_64__

#include <x86intrin.h>

static _Atomic int flag, lock, sleeping, data;
static sem_t alarm_clock;

/* The call lets another thread in between. */
static void publish(void) {
    data = !buggy;
    flag = 1;
    sched_yield();
    data = 1;
}

static void spin_bare(void) {
    while (!flag)
        continue;
    assert(data);
}

SPECIMEN(spins, bare_loop) {
    race(spin_bare, publish);
}

static void spin_with_pause(void) {
    while (!flag)
        _mm_pause();
    assert(data);
}

SPECIMEN(spins, pausing_loop) {
    start(2, spin_with_pause);
    start(1, publish);
    join_all();
}

static void back_off(void) {
    for (int pauses = 1; !flag; pauses = pauses < 4096 ? 2 * pauses : pauses)
        for (volatile int count = 0; count < pauses; count++)
            _mm_pause();
    assert(data);
}

SPECIMEN(spins, backing_off) {
    race(back_off, publish);
}

static void spin_and_count(void) {
    for (volatile uint64_t rounds = 0; !flag; rounds++)
        continue;
    assert(data);
}

SPECIMEN(slow_spins, counting_loop) {
    race(spin_and_count, publish);
}

static void take_lock(void) {
    while (atomic_exchange(&lock, 1))
        continue;
}

static void poll_under_lock(void) {
    for (int raised = 0; !raised; lock = 0) {
        take_lock();
        for (int looks = 0; looks < 8; looks++)
            raised |= flag;
    }
    assert(data);
}

static void publish_under_lock(void) {
    sleep(1);
    take_lock();
    data = !buggy;
    flag = 1;
    lock = 0;
}

/* The loop holds the lock nearly all the time. */
SPECIMEN(spins, polling_under_a_lock) {
    race(poll_under_lock, publish_under_lock);
}

static void spin_then_sleep(void) {
    for (int rounds = 0; rounds < 1000000; rounds++) {
        if (flag)
            return;
        _mm_pause();
    }
    sched_yield();
    sleeping = 1;
    if (buggy || !flag)
        sem_wait(&alarm_clock);
}

static void raise_flag(void) {
    flag = 1;
    if (sleeping)
        sem_post(&alarm_clock);
}

SPECIMEN(spins, wake_up_lost_after_a_million_rounds) {
    sem_init(&alarm_clock, 0, 0);
    race(spin_then_sleep, raise_flag);
}

static void spin_on_time_stamp(void) {
    uint64_t start = __rdtsc();
    sleeping = 1;
    for (; !flag; _mm_pause())
        assert(__rdtsc() - start < UINT64_C(20000000000));
    assert(__rdtsc() - start > 1000000000);
}

static void sleep_then_raise(void) {
    while (!sleeping)
        sched_yield();
    sleep(1);
    flag = 1;
}

/* The counter keeps virtual time. */
SPECIMEN(no_spins, timed_by_the_processor) {
    race(spin_on_time_stamp, sleep_then_raise);
}

static void take_turns(int own) {
    for (int round = 0; round < 6; round++) {
        while (flag != own)
            continue;
        flag = buggy && round == 3 ? 2 : !own;
    }
}

static void take_even_turns(void) {
    take_turns(0);
}

static void take_odd_turns(void) {
    take_turns(1);
}

SPECIMEN(spins, turn_is_dropped) {
    race(take_even_turns, take_odd_turns);
}

static _Atomic(_Atomic int *) page;

static void spin_on_page(void) {
    while (!lock)
        _mm_pause();
    _mm_pause();
    _mm_pause();
    data = *page;
    sleeping = 1;
    while (!flag)
        _mm_pause();
}

static void unmap_page(void) {
    lock = 1;
    while (!sleeping)
        sched_yield();
    munmap((void *)page, 1);
    sched_yield();
    flag = 1;
}

/* Memory that the thread used on its way into the loop is gone. */
SPECIMEN(no_spins, unmaps_what_was_read) {
    page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    race(spin_on_page, unmap_page);
}

/* Only memory changes from one round to the next. */
static void count_in_memory(void) {
    static int rounds;
    __asm__ volatile("1: addl $256, %0; cmpl $0, %0; je 2f; xorl %%eax, %%eax; jmp 1b; 2:"
                     : "+m"(rounds)
                     :
                     : "eax", "cc");
}

static void compute(void) {
    for (int count = 0; count < 4; count++)
        count_in_memory();
    sem_post(&alarm_clock);
}

SPECIMEN(no_spins, computes_under_a_timeout) {
    struct timespec deadline = seconds_ahead(CLOCK_REALTIME, 20);
    sem_init(&alarm_clock, 0, 0);
    start(1, compute);
    int result = sem_timedwait(&alarm_clock, &deadline);
    assert(result == 0);
    join_all();
}

static void raise_in_handler(int number) {
    (void)number;
    data = flag = 1;
}

static void spin_until_alarm(void) {
    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    sleep(1);
    pthread_sigmask(SIG_UNBLOCK, &alarms, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 120000}, NULL);
    spin_bare();
}

SPECIMEN(no_spins, ended_by_a_signal) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    signal(SIGALRM, raise_in_handler);
    start(1, spin_until_alarm);
    join_all();
}

#endif
