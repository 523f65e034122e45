/* Instrumented code whose order comes from code that is not. Each buggy one has a true race. */
#include "../weak/weak.h"
#include "library.h"

static int total;
static atomic_int flag, other_flag;

static void add_under_lock(void) {
    AWAIT(library_try_lock());
    total += !buggy;
    store(&flag, load(&flag, RELAXED) + 1, RELAXED);
    library_unlock();
    if (buggy)
        total++;
}

SPECIMEN(unseen, lock_in_a_library) {
    race(add_under_lock, add_under_lock);
    assert(load(&flag, RELAXED) == 2);
}

static void publish(void) {
    total = 1;
    library_set(&flag);
    if (buggy)
        total = 2;
}

static void consume(void) {
    AWAIT(load(&flag, ACQUIRE));
    assert(total);
}

SPECIMEN(unseen, flag_set_by_a_library) {
    race(publish, consume);
}

static void raise_flag(void) {
    total = 1;
    library_raise();
    if (buggy)
        total = 2;
}

static void await_flag(void) {
    AWAIT(library_is_raised());
    assert(total);
}

/* The linker then sends even direct calls another way. */
SPECIMEN(unseen, addresses_also_taken) {
    void (*volatile raises)(void) = library_raise;
    bool (*volatile asks)(void) = library_is_raised;
    assert(raises && asks);
    race(raise_flag, await_flag);
}

static void add(void) {
    total++;
}

/* A call through a pointer leaves no sign. */
SPECIMEN(unseen, pool_in_a_library) {
    void (*volatile run)(void (*)(void)) = library_run;
    library_start();
    total = 1;
    if (buggy)
        start(1, add);
    run(add);
    assert(total >= 2);
    join_all();
    library_stop();
}

#ifdef __x86_64__
static int word;

static int swap_by_hand(int value) {
    __asm__ volatile("xchgl %0, %1" : "+r"(value), "+m"(word)::"memory");
    return value;
}

static void add_under_own_lock(void) {
    AWAIT(!swap_by_hand(1));
    total += !buggy;
    swap_by_hand(0);
    if (buggy)
        total++;
}

SPECIMEN(unseen, lock_in_assembly) {
    race(add_under_own_lock, add_under_own_lock);
}

static void enter_if_alone(atomic_int *own, atomic_int *other) {
    store(own, 1, RELAXED);
    __asm__ volatile("mfence" ::: "memory");
    if (!load(other, RELAXED) || buggy)
        total++;
}

static void enter_first(void) {
    enter_if_alone(&flag, &other_flag);
}

static void enter_second(void) {
    enter_if_alone(&other_flag, &flag);
}

SPECIMEN(unseen, fence_in_assembly) {
    race(enter_first, enter_second);
}
#endif
