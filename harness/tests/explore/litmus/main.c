/* Runs a litmus test once, and exits with 1 if its outcome was seen. */
#undef NDEBUG
#include "litmus.h"

#include <assert.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int locations[3];

static void membarrier(int command) {
    long error = syscall(SYS_membarrier, command, 0, 0);
    assert(!error);
}

/* Returns false if it read something other than `value`. Instrumented code hands the order to the
 * probe though it is no constant: gcc passes it on, and clang switches on it. */
static bool perform(char kind, atomic_int *location, int value, memory_order order) {
    switch (kind) {
    case 'W':
        atomic_store_explicit(location, value, order);
        return true;
    case 'R':
        return atomic_load_explicit(location, order) == value;
    case 'U':
        return atomic_fetch_add_explicit(location, 1, order) == value;
    case 'C': {
        int found = -1;
        atomic_compare_exchange_strong_explicit(location, &found, -1, memory_order_seq_cst, order);
        return found == value;
    }
    case 'F':
        atomic_thread_fence(order);
        return true;
    case 'B':
        atomic_signal_fence(memory_order_seq_cst);
        return true;
    default:
        assert(kind == 'M');
        membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
        return true;
    }
}

static memory_order order_of(const char *suffix) {
    if (suffix[0] != '.')
        return memory_order_relaxed;
    if (suffix[1] == 'a')
        return suffix[2] == 'r' ? memory_order_acq_rel : memory_order_acquire;
    return suffix[1] == 'r' ? memory_order_release : memory_order_seq_cst;
}

/* Returns its argument if every read was as written, and otherwise null. */
static void *run_thread(void *operations) {
    bool matches = true;
    for (const char *next = operations; *next;) {
        char kind = *next++;
        int location = 0, value = 0;
        if (*next >= 'x' && *next <= 'z') {
            location = *next++ - 'x';
            value = *next++ - '0';
        }
        matches &= perform(kind, &locations[location], value, order_of(next));
        while (*next && *next++ != ' ')
            continue;
    }
    return matches ? operations : NULL;
}

static bool outcome_seen(const struct litmus *test) {
    pthread_t threads[MOST_THREADS];
    int count = 0;
    if (strstr(test->name, "membarrier"))
        membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
    for (; count < MOST_THREADS && test->threads[count]; count++) {
        int error = pthread_create(&threads[count], NULL, run_thread, (void *)test->threads[count]);
        assert(!error);
    }
    bool seen = true;
    while (count--) {
        void *matches;
        pthread_join(threads[count], &matches);
        seen &= matches != NULL;
    }
    return seen && run_thread((void *)test->at_end);
}

int main(int argc, char **argv) {
    bool lists = argc == 2 && strcmp(argv[1], "--list") == 0;
    for (const struct litmus *test = litmus_tests; argc == 2 && test->name; test++) {
        if (lists)
            printf("%s %s\n", test->name, test->allowed ? "allowed" : "forbidden");
        else if (strcmp(test->name, argv[1]) == 0)
            return outcome_seen(test);
    }
    if (!lists)
        fprintf(stderr, "usage: %s NAME, or --list\n", argv[0]);
    return lists ? 0 : 2;
}
