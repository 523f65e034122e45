/* The Chase-Lev work-stealing deque, with one of its orders left out at a time. Everything shared
 * is atomic, so a fault shows only as a task that is run twice or never. */
#include "weak.h"

enum {
    TASKS = 3
};

static enum flaw {
    NONE,
    TAKE_FENCE,
    STEAL_FENCE,
    PUSH_FENCE,
    GROWTH_RELEASE
} flaw;

static struct ring {
    int size;
    atomic_int slots[4];
} small = {.size = 2}, large = {.size = 4};

static struct ring *_Atomic current = &small;
static atomic_int top, bottom, runs[TASKS + 1];

static atomic_int *slot(struct ring *ring, int index) {
    return &ring->slots[index % ring->size];
}

static bool claim(int index) {
    return atomic_compare_exchange_strong_explicit(&top, &index, index + 1, SEQ_CST, RELAXED);
}

static void run_task(int task) {
    int earlier = fetch_add(&runs[task], 1, RELAXED);
    assert(task && !earlier);
}

static void push(int task) {
    int end = load(&bottom, RELAXED), begin = load(&top, ACQUIRE);
    struct ring *ring = load(&current, RELAXED);
    if (end - begin == ring->size) {
        for (int index = begin; index < end; index++)
            store(slot(&large, index), load(slot(ring, index), RELAXED), RELAXED);
        ring = &large;
        store(&current, ring, flaw == GROWTH_RELEASE ? RELAXED : RELEASE);
    }
    store(slot(ring, end), task, RELAXED);
    if (flaw != PUSH_FENCE)
        fence(RELEASE);
    store(&bottom, end + 1, RELAXED);
}

static void take(void) {
    int last = load(&bottom, RELAXED) - 1;
    store(&bottom, last, RELAXED);
    if (flaw != TAKE_FENCE)
        fence(SEQ_CST);
    int begin = load(&top, RELAXED);
    if (begin < last || (begin == last && claim(begin)))
        run_task(load(slot(load(&current, RELAXED), last), RELAXED));
    if (begin >= last)
        store(&bottom, last + 1, RELAXED);
}

static void steal(void) {
    int begin = load(&top, ACQUIRE);
    if (flaw != STEAL_FENCE)
        fence(SEQ_CST);
    if (begin >= load(&bottom, ACQUIRE))
        return;
    int task = load(slot(load(&current, ACQUIRE), begin), RELAXED);
    if (claim(begin))
        run_task(task);
}

static void steal_twice(void) {
    steal();
    steal();
}

/* Pushes `early` tasks before the thief starts, and the others after. */
static void share_tasks(enum flaw chosen, int early, int tasks) {
    flaw = buggy ? chosen : NONE;
    for (int task = 1; task <= early; task++)
        push(task);
    start(1, steal_twice);
    for (int task = early + 1; task <= tasks; task++)
        push(task);
    for (int task = 1; task <= tasks; task++)
        take();
    join_all();
    for (int task = 1; task <= tasks; task++)
        assert(load(&runs[task], RELAXED) == 1);
}

/* The owner misses two steals, and takes a stolen task. */
SPECIMEN(assertion, deque_take_unfenced) {
    share_tasks(TAKE_FENCE, 2, 2);
}

/* The thief misses a take, and steals the task that was taken. */
SPECIMEN(assertion, deque_steal_unfenced) {
    share_tasks(STEAL_FENCE, 2, 2);
}

/* The thief sees the new end, but an empty slot. */
SPECIMEN(assertion, deque_push_unfenced) {
    share_tasks(PUSH_FENCE, 0, 2);
}

/* The thief sees the larger ring, but not what was copied into it. */
SPECIMEN(assertion, deque_grown_relaxed) {
    share_tasks(GROWTH_RELEASE, 2, TASKS);
}
