/* A sleeper says that it sleeps and looks for work; a waker adds work and looks for a sleeper.
 * Unless both order their store before their load, each may miss the other. */
#include "weak.h"

#include <limits.h>
#include <linux/futex.h>
#include <semaphore.h>

static atomic_int work, asleep, word;
static sem_t parked;

static void futex_wait(atomic_int *address, int expected) {
    syscall(SYS_futex, address, FUTEX_WAIT_PRIVATE, expected, NULL, NULL, 0);
}

static void futex_wake(atomic_int *address) {
    syscall(SYS_futex, address, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

/* The waker skips the lock when it sees no sleeper, but has no fence. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static void sleep_on_condition(void) {
    pthread_mutex_lock(&lock);
    fetch_add(&asleep, 1, RELAXED);
    fence(SEQ_CST);
    while (!load(&work, RELAXED))
        pthread_cond_wait(&changed, &lock);
    fetch_add(&asleep, -1, RELAXED);
    pthread_mutex_unlock(&lock);
}

static void wake_condition(void) {
    store(&work, 1, RELEASE);
    needed_fence(SEQ_CST);
    if (!load(&asleep, ACQUIRE))
        return;
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    pthread_cond_broadcast(&changed);
}

SPECIMEN(deadlock, condition_waker_unfenced) {
    start(2, sleep_on_condition);
    start(1, wake_condition);
    join_all();
}

/* The sleeper has no fence before its last look. */
static void sleep_on_futex(void) {
    for (;;) {
        int ticket = load(&word, ACQUIRE);
        store(&asleep, 1, RELAXED);
        needed_fence(SEQ_CST);
        if (load(&work, RELAXED))
            return;
        futex_wait(&word, ticket);
    }
}

static void wake_futex(void) {
    store(&work, 1, RELAXED);
    fence(SEQ_CST);
    if (load(&asleep, RELAXED)) {
        fetch_add(&word, 1, RELEASE);
        futex_wake(&word);
    }
}

SPECIMEN(deadlock, futex_sleeper_unfenced) {
    race(sleep_on_futex, wake_futex);
}

/* An eventcount's notifier looks for waiters with a load. The twin needs nothing sequentially
 * consistent: both sides modify the one word, whose low bit means that someone waits. */
static void await_event(void) {
    for (;;) {
        int key = atomic_fetch_or_explicit(&word, 1, ACQ_REL) | 1;
        if (load(&work, RELAXED))
            return;
        futex_wait(&word, key);
    }
}

static void notify_event(void) {
    store(&work, 1, RELAXED);
    if ((buggy ? load(&word, ACQUIRE) : fetch_add(&word, 0, ACQ_REL)) & 1) {
        fetch_add(&word, 1, RELEASE);
        futex_wake(&word);
    }
}

SPECIMEN(deadlock, eventcount_checked_by_load) {
    race(await_event, notify_event);
}

/* Release and acquire stand where the twin's accesses are sequentially consistent. */
static void park(void) {
    store(&asleep, 1, buggy ? RELEASE : SEQ_CST);
    if (!load(&work, buggy ? ACQUIRE : SEQ_CST))
        sem_wait(&parked);
}

static void unpark(void) {
    store(&work, 1, buggy ? RELEASE : SEQ_CST);
    if (load(&asleep, buggy ? ACQUIRE : SEQ_CST))
        sem_post(&parked);
}

SPECIMEN(deadlock, parked_with_release_and_acquire) {
    sem_init(&parked, 0, 0);
    race(park, unpark);
}

/* A futex lock is let go with a release store, which the look at its waiters may overtake. */
static void pass_through_futex_lock(void) {
    static int guarded;
    while (exchange(&word, 1, ACQUIRE)) {
        fetch_add(&asleep, 1, SEQ_CST);
        futex_wait(&word, 1);
        fetch_add(&asleep, -1, RELAXED);
    }
    guarded++;
    assert(guarded <= 2);
    store(&word, 0, buggy ? RELEASE : SEQ_CST);
    if (load(&asleep, NEEDED(SEQ_CST)))
        futex_wake(&word);
}

SPECIMEN(deadlock, futex_unlock_misses_waiter) {
    race(pass_through_futex_lock, pass_through_futex_lock);
}

/* The waker has only a compiler barrier, and the sleeper a fence where membarrier is needed. */
static void park_heavily(void) {
    store(&asleep, 1, RELAXED);
    if (buggy)
        fence(SEQ_CST);
    else
        heavy_fence();
    if (!load(&work, RELAXED))
        sem_wait(&parked);
}

static void unpark_lightly(void) {
    store(&work, 1, RELAXED);
    light_fence();
    if (load(&asleep, RELAXED))
        sem_post(&parked);
}

SPECIMEN(deadlock, parked_without_membarrier) {
    enable_heavy_fence();
    sem_init(&parked, 0, 0);
    race(park_heavily, unpark_lightly);
}

/* Whichever of two tasks ends last starts their successor, but the fences are only acq_rel. */
static void end_task(void) {
    static atomic_int ended[2];
    int self = fetch_add(&word, 1, RELAXED);
    store(&ended[self], 1, RELAXED);
    fence(buggy ? ACQ_REL : SEQ_CST);
    if (load(&ended[!self], RELAXED))
        sem_post(&parked);
}

SPECIMEN(deadlock, successor_never_started) {
    sem_init(&parked, 0, 0);
    start(2, end_task);
    sem_wait(&parked);
    join_all();
}

/* The drainer of a queue lowers its flag and looks again, but with no fence, so an item whose
 * producer saw the flag up is left behind. */
static void submit_and_drain(void) {
    static atomic_int draining;
    fetch_add(&work, 1, RELEASE);
    fence(SEQ_CST);
    while (load(&work, ACQUIRE) && !exchange(&draining, 1, ACQUIRE)) {
        for (int items = exchange(&work, 0, ACQUIRE); items; items--)
            sem_post(&parked);
        store(&draining, 0, RELEASE);
        needed_fence(SEQ_CST);
    }
}

SPECIMEN(deadlock, drainer_leaves_an_item) {
    sem_init(&parked, 0, 0);
    start(2, submit_and_drain);
    sem_wait(&parked);
    sem_wait(&parked);
    join_all();
}
