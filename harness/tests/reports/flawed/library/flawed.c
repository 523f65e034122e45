/* A pool with no threads and many faults. A pool's size or a loop's length chooses the fault. */
#include <pthread.h>
#include <stdlib.h>

#define OWN_FRAME __attribute__((noinline)) static

static void *volatile kept;
static int *volatile nowhere;

OWN_FRAME void *checked_alloc(size_t size) {
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

OWN_FRAME void keep_name(void) {
    kept = checked_alloc(8);
}

OWN_FRAME void keep_size(void) {
    kept = checked_alloc(8);
}

/* Each loses its first block if it cannot have the second. */
#define HALF_MADE(name)                                                                            \
    OWN_FRAME int name(void) {                                                                     \
        void *first = malloc(16), *second = first ? malloc(16) : NULL;                             \
        if (!second)                                                                               \
            return -1;                                                                             \
        free(first);                                                                               \
        free(second);                                                                              \
        return 0;                                                                                  \
    }
HALF_MADE(make_queue)
HALF_MADE(make_table)
HALF_MADE(make_list)

int flawed_create(unsigned size) {
    if (size == 3)
        keep_name();
    if (size == 4)
        keep_size();
    return size == 5 ? make_queue() : size == 6 ? make_table() : size == 7 ? make_list() : 0;
}

OWN_FRAME void split(void) {
    *nowhere = 1; /* line: split */
}

OWN_FRAME void join(void) {
    *nowhere = 2;
}

OWN_FRAME void lock_twice(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    pthread_mutex_lock(&mutex);
}

int flawed_for(size_t count, void (*body)(void *, size_t), void *context) {
    if (count == 11)
        split();
    if (count == 12)
        join();
    if (count == 13)
        lock_twice();
    if (count == 14 && make_queue() != 0)
        return -1;
    for (size_t index = count > 20; index < count; index++)
        body(context, index);
    return 0;
}
