/* More threads at once than the memory model can tell apart. */
#include "weak.h"

enum {
    CROWD = 260
};

static pthread_barrier_t end;
static volatile int plain_count;
static atomic_int count;

static void *stand_by(void *unused) {
    pthread_barrier_wait(&end);
    return unused;
}

static void add(void) {
    if (buggy)
        plain_count = plain_count + 1;
    else
        count++;
}

SPECIMEN(crowd, update_lost_in_a_crowd) {
    pthread_barrier_init(&end, NULL, CROWD + 1);
    for (int index = 0; index < CROWD; index++)
        pthread_create(&(pthread_t){0}, NULL, stand_by, NULL);
    race(add, add);
    assert(plain_count + count == 2);
}
