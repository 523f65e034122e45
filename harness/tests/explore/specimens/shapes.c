/* The shapes of bug by which concurrency testers are usually compared. */
#include "specimen.h"

#include <stdatomic.h>
#include <stdlib.h>

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static volatile int left, right, filler;

/* Locking that the buggy program leaves out. */
static void mend(int (*call)(pthread_mutex_t *)) {
    static pthread_mutex_t missing = PTHREAD_MUTEX_INITIALIZER;
    if (!buggy)
        call(&missing);
}

static void set_pair(void) {
    mend(pthread_mutex_lock);
    left = 1;
    right = -1;
    mend(pthread_mutex_unlock);
}

static void check_pair(void) {
    mend(pthread_mutex_lock);
    bool whole = (left == 0 && right == 0) || (left == 1 && right == -1);
    assert(whole);
    mend(pthread_mutex_unlock);
}

static void one_among(int others, void (*common)(void), void (*odd)(void)) {
    start(others, common);
    start(1, odd);
    join_all();
}

SPECIMEN(memory, torn_pair_among_10) {
    one_among(9, set_pair, check_pair);
}

SPECIMEN(crowds, torn_pair_among_100) {
    one_among(99, set_pair, check_pair);
}

static void write_in_stages(void) {
    mend(pthread_mutex_lock);
    pthread_mutex_lock(&first);
    left = 1;
    pthread_mutex_unlock(&first);
    pthread_mutex_lock(&second);
    right = left + 1;
    pthread_mutex_unlock(&second);
    mend(pthread_mutex_unlock);
}

static void read_in_stages(void) {
    mend(pthread_mutex_lock);
    pthread_mutex_lock(&first);
    int early = left;
    pthread_mutex_unlock(&first);
    pthread_mutex_lock(&second);
    assert(!early || right == early + 1);
    pthread_mutex_unlock(&second);
    mend(pthread_mutex_unlock);
}

SPECIMEN(crowds, two_stages_among_100) {
    one_among(99, write_in_stages, read_in_stages);
}

static void add_and_check(void) {
    pthread_mutex_lock(&first);
    int before = left++;
    assert(left == before + 1);
    pthread_mutex_unlock(&first);
}

static void add_under_any_lock(void) {
    pthread_mutex_lock(buggy ? &second : &first);
    left++;
    pthread_mutex_unlock(buggy ? &second : &first);
}

SPECIMEN(memory, wrong_lock) {
    one_among(7, add_under_any_lock, add_and_check);
}

static void deposit(void) {
    pthread_mutex_lock(&first);
    left += 2;
    right++;
    pthread_mutex_unlock(&first);
}

static void audit(void) {
    pthread_mutex_lock(&first);
    assert(right < 2 || left == (buggy ? 3 : 4));
    pthread_mutex_unlock(&first);
}

/* Nothing is joined, and the auditor must come last though it was started first. */
SPECIMEN(calls, audit_comes_last) {
    start(1, audit);
    start(2, deposit);
}

static _Atomic int pending = 1, stopping, stopped;

static void finish_request(void) {
    if (--pending == 0)
        stopped = 1;
}

static void serve_request(void) {
    if (buggy && stopping)
        return;
    pending++;
    if (buggy || !stopping)
        assert(!stopped);
    finish_request();
}

static void stop_driver(void) {
    stopping = 1;
    finish_request();
}

SPECIMEN(memory, driver_stopped_under_request) {
    race(serve_request, stop_driver);
}

static void hand_over_hand(volatile int *users) {
    pthread_mutex_lock(&first);
    if (++*users == 1)
        pthread_mutex_lock(&second);
    if (buggy) {
        pthread_mutex_unlock(&first);
        pthread_mutex_lock(&first);
    }
    if (--*users == 0)
        pthread_mutex_unlock(&second);
    pthread_mutex_unlock(&first);
}

static void use_left(void) {
    hand_over_hand(&left);
}

static void use_right(void) {
    hand_over_hand(&right);
}

SPECIMEN(calls, first_user_locks) {
    race(use_left, use_right);
}

enum {
    ITEMS = 20
};

static void produce(void) {
    for (int item = 0; item < ITEMS; item++) {
        pthread_mutex_lock(&first);
        left++;
        pthread_mutex_unlock(&first);
    }
}

/* Fails only if it catches up with the producer half way. */
static void consume(void) {
    for (int attempt = 0; attempt < ITEMS; attempt++) {
        pthread_mutex_lock(&first);
        assert(!buggy || right < ITEMS / 2 || right < left);
        right += right < left;
        pthread_mutex_unlock(&first);
    }
}

SPECIMEN(calls, consumer_catches_up) {
    race(produce, consume);
}

static void take_turns(int own) {
    for (int round = 0; round < 4; round++) {
        pthread_mutex_lock(&first);
        right += left != own;
        left = own;
        assert(!buggy || right < 8);
        pthread_mutex_unlock(&first);
    }
}

static void take_odd_turns(void) {
    take_turns(1);
}

static void take_even_turns(void) {
    take_turns(2);
}

SPECIMEN(calls, strict_alternation) {
    race(take_odd_turns, take_even_turns);
}

static void add_after_a_hundred_steps(void) {
    for (int step = 0; step < 100; step++)
        filler++;
    set_pair();
}

static void check_after_a_hundred_steps(void) {
    static volatile int own_filler;
    for (int step = 0; step < 100; step++)
        own_filler++;
    check_pair();
}

SPECIMEN(memory, behind_a_hundred_accesses) {
    race(add_after_a_hundred_steps, check_after_a_hundred_steps);
}

static int *volatile shared;

static void use_shared(void) {
    mend(pthread_mutex_lock);
    int *block = shared;
    if (block)
        filler = *block;
    mend(pthread_mutex_unlock);
}

static void free_shared(void) {
    mend(pthread_mutex_lock);
    int *block = shared;
    shared = NULL;
    free(block);
    mend(pthread_mutex_unlock);
}

SPECIMEN(memory, use_after_free) {
    shared = calloc(1, sizeof *shared);
    race(use_shared, free_shared);
}

SPECIMEN(memory, double_free) {
    shared = calloc(1, sizeof *shared);
    race(free_shared, free_shared);
}

static _Atomic int top, bottom, taken[ITEMS];

static void pop_own(void) {
    int index = --bottom, oldest = top;
    if (oldest < index || (oldest == index && buggy)) {
        taken[index]++;
        return;
    }
    if (oldest == index && atomic_compare_exchange_strong(&top, &oldest, index + 1))
        taken[index]++;
    bottom = index + 1;
}

static void steal(void) {
    for (int attempt = 0; attempt < 2; attempt++) {
        int oldest = top;
        if (oldest < bottom && atomic_compare_exchange_strong(&top, &oldest, oldest + 1))
            taken[oldest]++;
    }
}

SPECIMEN(memory, last_task_stolen_and_popped) {
    bottom = 5;
    start(2, steal);
    for (int attempt = 0; attempt < 5; attempt++)
        pop_own();
    join_all();
    for (int index = 0; index < 5; index++)
        assert(taken[index] == 1);
}

/* The low byte is a node, counted from 1, and the rest a tag. */
static _Atomic int head = 1, next[4] = {0, 2, 3, 0}, owned[4];

static int retagged(int old, int node) {
    return buggy ? node : ((old | 0xff) + 1) | node;
}

static int pop_node(void) {
    int old = head;
    while (!atomic_compare_exchange_weak(&head, &old, retagged(old, next[old & 0xff])))
        continue;
    int owners = owned[old & 0xff]++;
    assert(old & 0xff && !owners);
    return old & 0xff;
}

static void push_node(int node) {
    owned[node]--;
    int old = head;
    do
        next[node] = old & 0xff;
    while (!atomic_compare_exchange_weak(&head, &old, retagged(old, node)));
}

static void borrow_twice(void) {
    for (int round = 0; round < 2; round++)
        push_node(pop_node());
}

SPECIMEN(deep, free_list_aba) {
    start(3, borrow_twice);
    join_all();
}
