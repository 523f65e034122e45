#include "specimen.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST = 128
};

bool buggy;

static struct {
    const char *group, *name;
    void (*run)(void);
} specimens[MOST];
static int specimen_count;
static pthread_t threads[MOST];
static int thread_count;

void add_specimen(const char *group, const char *name, void (*run)(void)) {
    assert(specimen_count < MOST);
    specimens[specimen_count].group = group;
    specimens[specimen_count].name = name;
    specimens[specimen_count++].run = run;
}

static void *call(void *body) {
    ((void (*)(void))body)();
    return NULL;
}

pthread_t start(int count, void (*body)(void)) {
    while (count--) {
        int error = pthread_create(&threads[thread_count++], NULL, call, (void *)body);
        assert(!error);
    }
    return threads[thread_count - 1];
}

void join_all(void) {
    while (thread_count)
        pthread_join(threads[--thread_count], NULL);
}

void race(void (*first)(void), void (*second)(void)) {
    start(1, first);
    start(1, second);
    join_all();
}

struct timespec seconds_ahead(clockid_t clock, int seconds) {
    struct timespec time;
    clock_gettime(clock, &time);
    time.tv_sec += seconds;
    return time;
}

int64_t nanoseconds(void) {
    struct timespec time = seconds_ahead(CLOCK_MONOTONIC, 0);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

int main(int argc, char **argv) {
    bool lists = argc == 3 && strcmp(argv[1], "--list") == 0;
    buggy = argc == 3 && strcmp(argv[2], "buggy") == 0;
    for (int index = 0; argc == 3 && index < specimen_count; index++) {
        if (lists && strcmp(specimens[index].group, argv[2]) == 0)
            puts(specimens[index].name);
        if (strcmp(specimens[index].name, argv[1]) == 0) {
            specimens[index].run();
            return 0;
        }
    }
    if (!lists)
        fprintf(stderr, "usage: %s NAME buggy|twin, or --list GROUP\n", argv[0]);
    return lists ? 0 : 2;
}
