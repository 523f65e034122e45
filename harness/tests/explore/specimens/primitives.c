/* A bug for each kind of lock and wait that the scheduler models. None needs instrumentation. */
#include "specimen.h"

#include <errno.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int value, other;

static void lock_pair(pthread_mutex_t *outer, pthread_mutex_t *inner) {
    pthread_mutex_lock(outer);
    pthread_mutex_lock(inner);
    pthread_mutex_unlock(inner);
    pthread_mutex_unlock(outer);
}

static void lock_in_order(void) {
    lock_pair(&first, &second);
}

static void lock_in_any_order(void) {
    lock_pair(buggy ? &second : &first, buggy ? &first : &second);
}

SPECIMEN(calls, lock_order) {
    race(lock_in_order, lock_in_any_order);
}

static void set_value(void) {
    pthread_mutex_lock(&first);
    value = 1;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&first);
}

static int get_value(void) {
    pthread_mutex_lock(&first);
    int seen = value;
    pthread_mutex_unlock(&first);
    return seen;
}

static void relock_if_set(void) {
    pthread_mutex_lock(&second);
    if (get_value()) {
        int error = pthread_mutex_lock(&second);
        assert(!error);
        pthread_mutex_unlock(&second);
    }
    pthread_mutex_unlock(&second);
}

SPECIMEN(calls, normal_mutex_relocked) {
    if (!buggy)
        second = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    race(relock_if_set, set_value);
}

SPECIMEN(calls, checked_mutex_relocked) {
    second = buggy ? (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP
                   : (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    race(relock_if_set, set_value);
}

static void die_or_inherit(void) {
    if (pthread_mutex_lock(&second) == EOWNERDEAD)
        pthread_mutex_consistent(&second);
}

SPECIMEN(calls, owner_dies) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, buggy ? PTHREAD_MUTEX_STALLED : PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&second, &attributes);
    race(die_or_inherit, die_or_inherit);
}

static void add_if_free(void) {
    while (pthread_mutex_trylock(&first) != 0)
        if (buggy)
            return;
    value++;
    pthread_mutex_unlock(&first);
}

SPECIMEN(calls, trylock_gives_up) {
    race(add_if_free, add_if_free);
    assert(value == 2);
}

static void check_then_wait(void) {
    int seen = get_value();
    pthread_mutex_lock(&first);
    while (!(buggy ? seen : value)) {
        pthread_cond_wait(&changed, &first);
        seen = value;
    }
    pthread_mutex_unlock(&first);
}

SPECIMEN(calls, lost_wake_up) {
    race(check_then_wait, set_value);
}

static void wait_once(void) {
    pthread_mutex_lock(&first);
    for (int waits = 0; !value && !(buggy && waits); waits++)
        pthread_cond_wait(&changed, &first);
    assert(value);
    pthread_mutex_unlock(&first);
}

SPECIMEN(calls, spurious_wake_up) {
    race(wait_once, set_value);
}

static void await_own_turn(void) {
    pthread_mutex_lock(&first);
    int turn = ++other;
    while (value != turn)
        pthread_cond_wait(&changed, &first);
    value++;
    (buggy ? pthread_cond_signal : pthread_cond_broadcast)(&changed);
    pthread_mutex_unlock(&first);
}

/* Right if waiters woke in the order in which they came. */
SPECIMEN(calls, signal_wakes_any_waiter) {
    start(2, await_own_turn);
    pthread_mutex_lock(&first);
    value = 1;
    (buggy ? pthread_cond_signal : pthread_cond_broadcast)(&changed);
    pthread_mutex_unlock(&first);
    join_all();
}

static void wait_five_seconds(void) {
    struct timespec deadline = seconds_ahead(CLOCK_REALTIME, 5);
    pthread_mutex_lock(&first);
    while (!value) {
        int error = pthread_cond_timedwait(&changed, &first, &deadline);
        assert(!error);
    }
    pthread_mutex_unlock(&first);
}

static void set_value_slowly(void) {
    for (int round = 0; round < 200; round++) {
        lock_in_order();
        sched_yield();
    }
    sleep(buggy ? 6 : 4);
    set_value();
}

SPECIMEN(calls, timeout_too_short) {
    race(wait_five_seconds, set_value_slowly);
}

static pthread_rwlock_t table = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static void read_within_read(void) {
    pthread_rwlock_rdlock(&table);
    pthread_rwlock_rdlock(&table);
    pthread_rwlock_unlock(&table);
    pthread_rwlock_unlock(&table);
}

static void write_table(void) {
    pthread_rwlock_wrlock(&table);
    pthread_rwlock_unlock(&table);
}

SPECIMEN(calls, reader_behind_writer) {
    if (!buggy)
        table = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
    race(read_within_read, write_table);
}

static void add_slowly(void) {
    int seen = value;
    sched_yield();
    value = seen + 1;
}

static void add_under_rwlock(void) {
    (buggy ? pthread_rwlock_rdlock : pthread_rwlock_wrlock)(&table);
    add_slowly();
    pthread_rwlock_unlock(&table);
}

SPECIMEN(calls, write_under_read_lock) {
    race(add_under_rwlock, add_under_rwlock);
    assert(value == 2);
}

static pthread_spinlock_t spinlock;

static void add_in_two_sections(void) {
    pthread_spin_lock(&spinlock);
    int seen = value;
    pthread_spin_unlock(&spinlock);
    pthread_spin_lock(&spinlock);
    value = (buggy ? seen : value) + 1;
    pthread_spin_unlock(&spinlock);
}

SPECIMEN(calls, spinlock_dropped) {
    pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE);
    race(add_in_two_sections, add_in_two_sections);
    assert(value == 2);
}

static pthread_barrier_t barrier;

static void run_phases(void) {
    for (int phase = 1; phase <= 2; phase++) {
        int arrival = pthread_barrier_wait(&barrier);
        if (arrival == PTHREAD_BARRIER_SERIAL_THREAD)
            value++;
        if (!buggy)
            pthread_barrier_wait(&barrier);
        assert(value == phase);
    }
}

SPECIMEN(calls, barrier_missing) {
    pthread_barrier_init(&barrier, NULL, 3);
    start(3, run_phases);
    join_all();
}

static void initialise(void) {
    other = 1;
    add_slowly();
}

static void use_initialised(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!buggy || !other)
        pthread_once(&once, initialise);
    assert(value == 1);
}

SPECIMEN(calls, once_bypassed) {
    race(use_initialised, use_initialised);
}

static sem_t posted;

static void post_and_fill(void) {
    value = !buggy;
    sem_post(&posted);
    if (buggy)
        value = 1;
}

static void take_and_read(void) {
    struct timespec deadline = seconds_ahead(CLOCK_REALTIME, 5);
    int result = sem_timedwait(&posted, &deadline);
    assert(result == 0 && value == 1);
}

SPECIMEN(calls, semaphore_posted_early) {
    sem_init(&posted, 0, 0);
    race(post_and_fill, take_and_read);
}

static _Atomic uint32_t word;

static void wake_and_store(void) {
    if (!buggy)
        word = 1;
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    word = 1;
}

static void await_word(void) {
    while (!word)
        syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0);
}

SPECIMEN(calls, futex_woken_early) {
    race(await_word, wake_and_store);
}

static mtx_t c11_mutex;
static cnd_t c11_changed;

static int c11_consume(void *unused) {
    (void)unused;
    static once_flag once = ONCE_FLAG_INIT;
    call_once(&once, thrd_yield);
    mtx_lock(&c11_mutex);
    while (!value)
        cnd_wait(&c11_changed, &c11_mutex);
    mtx_unlock(&c11_mutex);
    return -7;
}

SPECIMEN(calls, c11_signal_for_two) {
    thrd_t consumers[2];
    mtx_init(&c11_mutex, mtx_plain);
    cnd_init(&c11_changed);
    for (int index = 0; index < 2; index++)
        thrd_create(&consumers[index], c11_consume, NULL);
    mtx_lock(&c11_mutex);
    value = 1;
    (buggy ? cnd_signal : cnd_broadcast)(&c11_changed);
    mtx_unlock(&c11_mutex);
    for (int index = 0, result = 0; index < 2; index++) {
        thrd_join(consumers[index], &result);
        assert(result == -7);
    }
}

static pthread_key_t key;

static void flush_at_exit(void *unused) {
    (void)unused;
    lock_in_any_order();
}

static void keep_something(void) {
    pthread_setspecific(key, &key);
}

SPECIMEN(calls, destructor_lock_order) {
    pthread_key_create(&key, flush_at_exit);
    race(keep_something, lock_in_order);
}

static void *report_and_tidy(void *mutex) {
    sem_post(&posted);
    lock_pair(mutex, &second);
    return NULL;
}

SPECIMEN(calls, detached_outlives_its_data) {
    pthread_mutex_t *mutex = calloc(1, sizeof *mutex);
    pthread_t thread;
    sem_init(&posted, 0, 0);
    pthread_create(&thread, NULL, report_and_tidy, mutex);
    sem_wait(&posted);
    if (buggy)
        pthread_detach(thread);
    else
        pthread_join(thread, NULL);
    free(mutex);
}

static void unlock_first(void *unused) {
    (void)unused;
    if (!buggy)
        pthread_mutex_unlock(&first);
}

static void wait_for_ever(void) {
    pthread_mutex_lock(&first);
    pthread_cleanup_push(unlock_first, NULL);
    for (;;)
        pthread_cond_wait(&changed, &first);
    pthread_cleanup_pop(false);
}

SPECIMEN(calls, cancelled_holding_mutex) {
    pthread_cancel(start(1, wait_for_ever));
    join_all();
    lock_in_order();
}

static void check_late(void) {
    for (int round = 0; round < 20; round++)
        lock_in_order();
    assert(!buggy);
}

SPECIMEN(calls, runs_before_main_returns) {
    start(1, check_late);
}

SPECIMEN(calls, runs_after_main_exits) {
    start(2, check_late);
    pthread_exit(NULL);
}

static void tear_down(void) {
    if (!buggy)
        join_all();
    set_value();
}

static void use_before_teardown(void) {
    int torn_down = get_value();
    assert(!torn_down);
}

SPECIMEN(calls, runs_during_exit_handlers) {
    atexit(tear_down);
    start(1, use_before_teardown);
}

static void use_if_present(void) {
    bool present = !get_value();
    if (!buggy)
        present = pthread_mutex_lock(&first) == 0 && !value;
    assert(!present || !value);
    if (!buggy)
        pthread_mutex_unlock(&first);
}

SPECIMEN(calls, used_after_unlock) {
    race(use_if_present, set_value);
}

static void set_after_a_hundred_steps(void) {
    for (int step = 0; step < 100; step++) {
        pthread_mutex_lock(&second);
        other++;
        pthread_mutex_unlock(&second);
    }
    set_value();
}

SPECIMEN(calls, behind_a_hundred_locks) {
    race(check_then_wait, set_after_a_hundred_steps);
}
