/* Programs that are large in one way or another, and one with several faults at once. */
#include "weak.h"

#include <setjmp.h>
#include <stdlib.h>

static int total;
static atomic_int done, first_flag, second_flag;

/* More memory than the shadow keeps, between two polls of a flag that stays as it is. */
static void fill_much(void) {
    const size_t size = 40 << 20;
    volatile char *bytes = malloc(size);
    for (size_t index = 0; index < size && !load(&done, RELAXED); index += 64)
        bytes[index] = 1;
    free((void *)bytes);
    total++;
}

SPECIMEN(bulk, race_after_much_memory) {
    start(1, fill_much);
    join_all();
    start(1, fill_much);
    if (!buggy)
        join_all();
    start(1, fill_much);
    join_all();
}

static __attribute__((noinline)) int descend(int depth, jmp_buf *exit) {
    if (depth == 0 && exit)
        longjmp(*exit, 1);
    volatile int below = depth ? descend(depth - 1, exit) : total++;
    return below;
}

static void descend_twice(void) {
    jmp_buf exit;
    if (!setjmp(exit))
        descend(20000, &exit);
    descend(20000, NULL);
}

SPECIMEN(bulk, race_in_deep_recursion) {
    start(1, descend_twice);
    if (!buggy)
        join_all();
    start(1, descend_twice);
    join_all();
}

static void add(void) {
    total++;
}

/* More threads than a clock has slots. */
SPECIMEN(bulk, race_after_many_threads) {
    for (int round = 0; round < 300; round++) {
        start(1, add);
        join_all();
    }
    start(buggy ? 2 : 1, add);
    join_all();
}

static void announce(void) {
    total = 1;
    store(&first_flag, 1, RELAXED);
    store(&second_flag, 1, RELAXED);
}

static void listen(void) {
    total = 2;
    assert(!load(&second_flag, RELAXED) || load(&first_flag, RELAXED));
}

SPECIMEN(several, two_faults) {
    race(announce, listen);
}
