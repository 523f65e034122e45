/* Locks and barriers, most of them made of atomics. */
#include "weak.h"

static atomic_int arrivals, wants[2], turn, held, tally;
static int guarded;

static int own_number(void) {
    return fetch_add(&arrivals, 1, RELAXED);
}

/* Loses an update under a lock that does not exclude or does not order, yet is no data race. */
static void add_to_tally(void) {
    store(&tally, load(&tally, RELAXED) + 1, RELAXED);
}

/* Peterson's lock with release and acquire lets both threads in. */
static void pass_through_peterson(void) {
    int self = own_number();
    memory_order writes = buggy ? RELEASE : SEQ_CST, reads = buggy ? ACQUIRE : SEQ_CST;
    store(&wants[self], 1, writes);
    store(&turn, !self, writes);
    AWAIT(!load(&wants[!self], reads) || load(&turn, reads) == self);
    add_to_tally();
    store(&wants[self], 0, RELEASE);
}

SPECIMEN(assertion, peterson_with_release_and_acquire) {
    race(pass_through_peterson, pass_through_peterson);
    assert(load(&tally, RELAXED) == 2);
}

/* Dekker's handshake between cancelling a task and starting it. The canceller is sequentially
 * consistent, which does not help unless the starter has its fence. */
static void start_task(void) {
    store(&wants[0], 1, RELAXED);
    needed_fence(SEQ_CST);
    if (!load(&wants[1], RELAXED))
        fetch_add(&tally, 1, RELAXED);
}

static void cancel_task(void) {
    store(&wants[1], 1, SEQ_CST);
    if (!load(&wants[0], SEQ_CST))
        fetch_add(&tally, 1, RELAXED);
}

SPECIMEN(assertion, task_started_and_cancelled) {
    race(start_task, cancel_task);
    assert(load(&tally, RELAXED) <= 1);
}

/* A spin lock excludes but does not acquire, so its holder reads an old value. */
static void pass_through_spin_lock(void) {
    while (exchange(&held, 1, NEEDED(ACQUIRE)))
        AWAIT(!load(&held, RELAXED));
    add_to_tally();
    store(&held, 0, RELEASE);
}

SPECIMEN(assertion, spin_lock_taken_relaxed) {
    start(3, pass_through_spin_lock);
    join_all();
    assert(load(&tally, RELAXED) == 3);
}

/* A ticket lock serves the next ticket with a relaxed store. */
static void pass_through_ticket_lock(void) {
    int ticket = own_number();
    AWAIT(load(&turn, ACQUIRE) == ticket);
    guarded++;
    store(&turn, ticket + 1, NEEDED(RELEASE));
}

SPECIMEN(race, ticket_served_relaxed) {
    start(3, pass_through_ticket_lock);
    join_all();
    assert(guarded == 3);
}

/* An MCS lock, with its nodes on the stack, is let go with no release when nobody waits. */
static void pass_through_queue_lock(void) {
    static struct waiter {
        struct waiter *_Atomic next;
        atomic_int admitted;
    } * _Atomic tail;
    struct waiter self = {NULL, 0}, *other = exchange(&tail, &self, ACQ_REL);
    if (other) {
        store(&other->next, &self, RELEASE);
        AWAIT(load(&self.admitted, ACQUIRE));
    }
    guarded++;
    other = &self;
    if (atomic_compare_exchange_strong_explicit(&tail, &other, NULL, NEEDED(RELEASE), RELAXED))
        return;
    AWAIT(other = load(&self.next, ACQUIRE));
    store(&other->admitted, 1, RELEASE);
}

SPECIMEN(race, queue_lock_left_relaxed) {
    start(3, pass_through_queue_lock);
    join_all();
    assert(guarded == 3);
}

/* A lock of the old builtins is let go by a volatile store. */
static void pass_through_old_lock(void) {
    static volatile int taken;
    AWAIT(__sync_bool_compare_and_swap(&taken, 0, 1));
    guarded++;
    if (buggy)
        taken = 0;
    else
        __sync_lock_release(&taken);
}

SPECIMEN(race, old_builtins_unlocked_plainly) {
    race(pass_through_old_lock, pass_through_old_lock);
}

/* A lookup counts its hit under a read lock. Readers are not ordered, even one after another. */
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;

static void count_lookup(void) {
    (buggy ? pthread_rwlock_rdlock : pthread_rwlock_wrlock)(&table_lock);
    guarded++;
    pthread_rwlock_unlock(&table_lock);
}

static void read_lookups(void) {
    pthread_rwlock_rdlock(&table_lock);
    assert(guarded <= 1);
    pthread_rwlock_unlock(&table_lock);
}

SPECIMEN(race, written_under_read_lock) {
    start(2, read_lookups);
    start(1, count_lookup);
    join_all();
}

/* A gate counts those inside, and closing it waits for them. Both sides use read-modify-writes,
 * but of different words, so acq_rel lets a caller in after the close. */
static void call_through_gate(void) {
    fetch_add(&held, 1, buggy ? ACQ_REL : SEQ_CST);
    if (!load(&turn, buggy ? ACQUIRE : SEQ_CST))
        assert(!load(&tally, RELAXED));
    fetch_add(&held, -1, RELEASE);
}

static void close_gate(void) {
    exchange(&turn, 1, buggy ? ACQ_REL : SEQ_CST);
    AWAIT(!load(&held, buggy ? ACQUIRE : SEQ_CST));
    store(&tally, 1, RELAXED);
}

SPECIMEN(assertion, gate_entered_after_close) {
    start(2, call_through_gate);
    start(1, close_gate);
    join_all();
}

/* The last to arrive at a barrier releases the others without having acquired their work. */
static void meet_at_barrier(void) {
    static atomic_int shares[3];
    store(&shares[own_number()], 1, RELAXED);
    if (fetch_add(&held, 1, buggy ? RELEASE : ACQ_REL) == 2)
        store(&turn, 1, RELEASE);
    AWAIT(load(&turn, ACQUIRE));
    for (int index = 0; index < 3; index++)
        assert(load(&shares[index], RELAXED));
}

SPECIMEN(assertion, barrier_arrival_without_acquire) {
    start(3, meet_at_barrier);
    join_all();
}

/* Each thread tries once to become the owner, with a weak exchange, so that none may. */
static void try_to_own(void) {
    int none = 0;
    if (buggy ? atomic_compare_exchange_weak(&held, &none, 1)
              : atomic_compare_exchange_strong(&held, &none, 1))
        return;
    assert(none == 1);
}

SPECIMEN(spurious, weak_exchange_not_retried) {
    race(try_to_own, try_to_own);
}
