/* One thread fills something in, and others learn of it through an atomic. */
#include "weak.h"

#include <stdlib.h>

static atomic_int stage, published;
static int payload;

/* A size class is published with a relaxed store, so its plain fields are not ordered. */
static struct size_class { int bytes, blocks; } * _Atomic newest_class;

static void add_class(void) {
    struct size_class *added = malloc(sizeof *added);
    added->bytes = 256;
    added->blocks = 16;
    store(&newest_class, added, NEEDED(RELEASE));
}

static void use_class(void) {
    struct size_class *found;
    AWAIT(found = load(&newest_class, ACQUIRE));
    assert(found->bytes * found->blocks == 4096);
}

SPECIMEN(race, published_relaxed) {
    race(add_class, use_class);
}

/* A poll of two events has no acquire fence. In the twin, one fence serves both relaxed loads. */
static atomic_int signalled[2];
static int results[2];

static void complete(int event) {
    results[event] = 1 + event;
    fence(RELEASE);
    store(&signalled[event], 1, RELAXED);
}

static void complete_first(void) {
    complete(0);
}

static void complete_second(void) {
    complete(1);
}

SPECIMEN(race, events_polled_without_fence) {
    start(1, complete_first);
    start(1, complete_second);
    AWAIT(load(&signalled[0], RELAXED) && load(&signalled[1], RELAXED));
    needed_fence(ACQUIRE);
    assert(results[0] + results[1] == 3);
    join_all();
}

/* The release fence comes before the value that it should cover. */
static void publish_behind_fence(void) {
    if (buggy)
        fence(RELEASE);
    store(&published, 7, RELAXED);
    needed_fence(RELEASE);
    store(&stage, 2, RELAXED);
}

static void read_published(void) {
    AWAIT(load(&stage, ACQUIRE) == 2);
    assert(load(&published, RELAXED) == 7);
}

SPECIMEN(assertion, release_fence_too_early) {
    race(publish_behind_fence, read_published);
}

/* The middle thread of three passes the news on without having acquired it. */
static void publish_first_stage(void) {
    store(&published, 7, RELAXED);
    store(&stage, 1, RELEASE);
}

static void relay(void) {
    AWAIT(load(&stage, NEEDED(ACQUIRE)) == 1);
    store(&stage, 2, RELEASE);
}

SPECIMEN(assertion, relayed_without_acquire) {
    start(1, read_published);
    race(publish_first_stage, relay);
}

/* Another thread's store ends a release sequence. The twin's relaxed increment continues it. */
static void head_sequence(void) {
    payload = 7;
    store(&stage, 1, RELEASE);
}

static void advance_sequence(void) {
    AWAIT(load(&stage, RELAXED) == 1);
    if (buggy)
        store(&stage, 2, RELAXED);
    else
        fetch_add(&stage, 1, RELAXED);
}

SPECIMEN(race, release_sequence_broken) {
    start(1, head_sequence);
    start(1, advance_sequence);
    AWAIT(load(&stage, RELAXED) == 2);
    assert(load(&stage, ACQUIRE) == 2 && payload == 7);
    join_all();
}

/* The first check of a double-checked initialisation is relaxed. The second may be. */
static void initialise_once(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!load(&stage, NEEDED(ACQUIRE))) {
        pthread_mutex_lock(&lock);
        if (!load(&stage, RELAXED)) {
            payload = 7;
            store(&stage, 1, RELEASE);
        }
        pthread_mutex_unlock(&lock);
    }
    assert(payload == 7);
}

SPECIMEN(race, double_checked_relaxed) {
    race(initialise_once, initialise_once);
}

/* The loser of a contest to install a table uses the winner's, but its failure order is relaxed. */
static void install_table(void) {
    static int *_Atomic installed;
    int *mine = malloc(sizeof *mine), *winner = NULL;
    *mine = 7;
    if (atomic_compare_exchange_strong_explicit(&installed, &winner, mine, ACQ_REL,
                                                NEEDED(ACQUIRE)))
        return;
    free(mine);
    assert(*winner == 7);
}

SPECIMEN(race, failed_exchange_relaxed) {
    race(install_table, install_table);
}

/* A counter is reset by a plain store while an atomic increment is not ordered before it. The twin
 * mixes plain and atomic accesses too, and its atomic load must see the plain store. */
static int hits;

static void count_hit(void) {
    __atomic_fetch_add(&hits, 1, __ATOMIC_RELAXED);
    store(&stage, 1, NEEDED(RELEASE));
    AWAIT(load(&stage, ACQUIRE) == 2);
    assert(__atomic_load_n(&hits, __ATOMIC_RELAXED) == 0);
}

SPECIMEN(race, plain_reset_of_an_atomic) {
    hits = 5;
    start(1, count_hit);
    AWAIT(load(&stage, ACQUIRE) == 1);
    hits = 0;
    store(&stage, 2, RELEASE);
    join_all();
}

/* Statistics are read with no order, so more blocks seem to be freed than were ever allocated. */
static atomic_int allocated, freed;

static void churn(void) {
    for (int round = 0; round < 2; round++) {
        fetch_add(&allocated, 1, RELAXED);
        fetch_add(&freed, 1, RELEASE);
    }
}

static void count_live(void) {
    int gone = load(&freed, NEEDED(ACQUIRE));
    assert(load(&allocated, RELAXED) >= gone);
}

SPECIMEN(assertion, negative_live_count) {
    start(2, churn);
    start(1, count_live);
    join_all();
}

/* A sequence lock lacks the reader's fence or the writer's, so a torn range is accepted. */
static atomic_int sequence, range_begin, range_end;
static bool writer_fences = true, reader_fences = true;

static void move_range(void) {
    for (int move = 1; move <= 2; move++) {
        store(&sequence, 2 * move - 1, RELAXED);
        if (writer_fences)
            fence(RELEASE);
        store(&range_begin, move, RELAXED);
        store(&range_end, move, RELAXED);
        store(&sequence, 2 * move, RELEASE);
    }
}

static void read_range(void) {
    for (;; sched_yield()) {
        int seen = load(&sequence, ACQUIRE);
        int begin = load(&range_begin, RELAXED), end = load(&range_end, RELAXED);
        if (reader_fences)
            fence(ACQUIRE);
        if (seen % 2 == 0 && load(&sequence, RELAXED) == seen) {
            assert(begin == end);
            return;
        }
    }
}

SPECIMEN(assertion, seqlock_reader_unfenced) {
    reader_fences = !buggy;
    race(move_range, read_range);
}

SPECIMEN(assertion, seqlock_writer_unfenced) {
    writer_fences = !buggy;
    race(move_range, read_range);
}

/* Relaxed loads of one atomic never go backwards, even through a second reader. */
static void count_up(void) {
    for (int value = 1; value <= 12; value++)
        store(&published, value, RELAXED);
}

static void pass_count_on(void) {
    for (int look = 0, last = 0; look < 3; look++) {
        int now = load(&published, RELAXED);
        assert(now >= last);
        last = now;
        store(&stage, now, RELEASE);
    }
}

static void check_count(void) {
    int passed = load(&stage, ACQUIRE);
    assert(load(&published, RELAXED) >= passed);
}

SPECIMEN(correct, relaxed_loads_are_coherent) {
    start(1, count_up);
    race(pass_count_on, check_count);
    assert(load(&published, RELAXED) == 12);
}
