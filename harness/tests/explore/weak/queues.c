/* Lock-free queues and stacks. */
#include "weak.h"

#include <stdlib.h>

/* A ring's consumer frees a slot with a relaxed store, so its read races with the next write. The
 * twin's producer looks at the consumer's index only when its own copy says that the ring is full.
 */
static int ring[2];
static atomic_int written, consumed;

static void fill_ring(void) {
    for (int item = 0, known = 0; item < 4; item++) {
        if (item - known == 2)
            AWAIT(item - (known = load(&consumed, ACQUIRE)) < 2);
        ring[item % 2] = item;
        store(&written, item + 1, RELEASE);
    }
}

static void drain_ring(void) {
    for (int item = 0; item < 4; item++) {
        AWAIT(load(&written, ACQUIRE) > item);
        assert(ring[item % 2] == item);
        store(&consumed, item + 1, NEEDED(RELEASE));
    }
}

SPECIMEN(race, ring_slot_freed_relaxed) {
    race(fill_ring, drain_ring);
}

/* Vyukov's bounded queue, whose producer does not acquire the cell that a consumer gave back. The
 * positions are rightly relaxed. */
static struct cell {
    atomic_int turn;
    int item;
} cells[2] = {{0, 0}, {1, 0}};
static atomic_int total;

static int reserve(atomic_int *position, int lead, memory_order order) {
    for (;; sched_yield()) {
        int at = load(position, RELAXED);
        if (load(&cells[at % 2].turn, order) == at + lead &&
            atomic_compare_exchange_weak_explicit(position, &at, at + 1, RELAXED, RELAXED))
            return at;
    }
}

static void enqueue_two(void) {
    for (int item = 1; item <= 2; item++) {
        int at = reserve(&written, 0, NEEDED(ACQUIRE));
        cells[at % 2].item = item;
        store(&cells[at % 2].turn, at + 1, RELEASE);
    }
}

static void dequeue_two(void) {
    for (int round = 0; round < 2; round++) {
        int at = reserve(&consumed, 1, ACQUIRE);
        fetch_add(&total, cells[at % 2].item, RELAXED);
        store(&cells[at % 2].turn, at + 2, RELEASE);
    }
}

SPECIMEN(race, bounded_queue_cell_reused) {
    start(2, enqueue_two);
    start(2, dequeue_two);
    join_all();
    assert(load(&total, RELAXED) == 6);
}

/* Vyukov's linked queue for many producers and one consumer. */
static struct message {
    struct message *next;
    atomic_int value;
} stub, messages[2];
static struct message *_Atomic newest = &stub;
static memory_order swap_order = ACQ_REL, link_order = RELEASE;
static bool clears_next = true;

static void send_message(void) {
    struct message *message = &messages[fetch_add(&written, 1, RELAXED)];
    if (clears_next)
        message->next = NULL;
    store(&message->value, 7, RELAXED);
    struct message *before = exchange(&newest, message, swap_order);
    __atomic_store_n(&before->next, message, link_order);
}

static void receive_messages(void) {
    start(2, send_message);
    struct message *at = &stub, *next;
    for (int round = 0; round < 2; round++, at = next) {
        AWAIT(next = __atomic_load_n(&at->next, __ATOMIC_ACQUIRE));
        assert(load(&next->value, RELAXED) == 7);
    }
    join_all();
}

/* The swap does not acquire, so linking to a message races with its plain initialisation. */
SPECIMEN(race, linked_queue_swapped_without_acquire) {
    swap_order = buggy ? RELEASE : ACQ_REL;
    receive_messages();
}

/* The link does not release, so the consumer finds a message without its value. */
SPECIMEN(assertion, linked_queue_linked_relaxed) {
    clears_next = false;
    link_order = NEEDED(RELEASE);
    receive_messages();
}

/* Treiber's stack, pushed with no release. In the twin, the one acquire that empties it covers
 * every push, since each continues the release sequences of those before. */
static struct block {
    struct block *next;
    int bytes;
} * _Atomic returned;

static void return_block(void) {
    struct block *block = malloc(sizeof *block), *head = load(&returned, RELAXED);
    block->bytes = 64;
    do
        block->next = head;
    while (
        !atomic_compare_exchange_weak_explicit(&returned, &head, block, NEEDED(RELEASE), RELAXED));
}

SPECIMEN(race, stack_pushed_relaxed) {
    start(3, return_block);
    for (int bytes = 0; bytes < 3 * 64;) {
        AWAIT(load(&returned, RELAXED));
        for (struct block *block = exchange(&returned, NULL, ACQUIRE), *next; block; block = next) {
            next = block->next;
            bytes += block->bytes;
            free(block);
        }
    }
    join_all();
}
