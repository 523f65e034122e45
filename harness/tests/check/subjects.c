/* Programs for `poolproof check`, chosen by the first argument. Each name says what it does. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): the leaks are the point */
static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static void *volatile kept;
static _Thread_local void *volatile kept_by_thread;
static volatile int kept_number;

static pthread_t start(void *(*routine)(void *), void *argument) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, routine, argument) != 0)
        exit(2);
    return thread;
}

static void *nothing(void *argument) {
    return argument;
}

static void *idle(void *argument) {
    void *volatile own = malloc(24);
    pthread_mutex_lock(&first);
    while (own)
        pthread_cond_wait(&never, &first);
    return argument;
}

static void *drop_block(void *unused) {
    void *volatile block = malloc(48);
    kept_by_thread = block;
    return unused;
}

static int clean(void) {
    pthread_join(start(nothing, NULL), NULL);
    return 0;
}

static int single_threaded(void) {
    FILE *runs = fopen("runs", "a");
    return fputs("run\n", runs) < 0 || fclose(runs);
}

static int loses_block(void) {
    kept = malloc(100);
    kept = NULL;
    return 0;
}

static int loses_cycle(void) {
    void *volatile *one = malloc(sizeof *one), *volatile *other = malloc(sizeof *other);
    *one = (void *)other;
    *other = (void *)one;
    return 0;
}

static int loses_block_on_thread(void) {
    pthread_join(start(drop_block, NULL), NULL);
    return 0;
}

static int loses_argument(void) {
    pthread_join(start(nothing, malloc(32)), NULL);
    return 0;
}

static int loses_descriptor(void) {
    return open("/dev/null", O_RDONLY) < 0;
}

static int loses_pool(void) {
    pthread_t *pool = malloc(sizeof *pool);
    *pool = start(idle, pool);
    return 0;
}

static int forgets_join(void) {
    static volatile pthread_t thread;
    thread = start(nothing, NULL);
    return !thread;
}

static int keeps_state(void) {
    static pthread_t *volatile pool;
    static volatile uintptr_t tagged;
    pool = malloc(sizeof *pool);
    *pool = start(idle, NULL);
    pthread_detach(start(idle, malloc(8)));
    char *whole = malloc(64);
    kept = whole + 40;
    kept_by_thread = malloc(16);
    kept_number = open("/dev/null", O_RDONLY);
    tagged = (uintptr_t)malloc(16) | (uintptr_t)0xabcd << 48;
    void *volatile *arena = mmap(NULL, 1 << 30, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    arena[1 << 20] = malloc(1 << 20);
    void *volatile on_stack = malloc(16);
    exit(!on_stack || !tagged);
}

static void *fill_once(void *unused) {
    pthread_mutex_lock(&first);
    bool empty = !kept;
    pthread_mutex_unlock(&first);
    if (empty) {
        pthread_mutex_lock(&first);
        kept = malloc(40);
        pthread_mutex_unlock(&first);
    }
    return unused;
}

static void *late(void *routine) {
    usleep(500);
    return ((void *(*)(void *))routine)(NULL);
}

/* The second thread starts late, so that free-running threads seldom meet. */
static void race(void *(*one)(void *), void *(*other)(void *)) {
    pthread_t thread = start(late, (void *)other);
    one(NULL);
    pthread_join(thread, NULL);
}

static int loses_in_race(void) {
    race(fill_once, fill_once);
    return 0;
}

static void lock_both(pthread_mutex_t *outer, pthread_mutex_t *inner) {
    pthread_mutex_lock(outer);
    pthread_mutex_lock(inner);
    pthread_mutex_unlock(inner);
    pthread_mutex_unlock(outer);
}

static void *lock_forwards(void *unused) {
    lock_both(&first, &second);
    return unused;
}

static void *lock_backwards(void *unused) {
    lock_both(&second, &first);
    return unused;
}

static int may_deadlock(void) {
    race(lock_forwards, lock_backwards);
    return 0;
}

static int leaks_and_may_deadlock(void) {
    return loses_block() + may_deadlock();
}

static int always_deadlocks(void) {
    return pthread_join(start(idle, NULL), NULL);
}

static void *count(void *unused) {
    pthread_mutex_lock(&first);
    int seen = kept_number;
    pthread_mutex_unlock(&first);
    pthread_mutex_lock(&first);
    kept_number = seen + 1;
    pthread_mutex_unlock(&first);
    return unused;
}

static int may_abort(void) {
    race(count, count);
    if (kept_number != 2)
        abort();
    return 0;
}

static int may_miscount(void) {
    race(count, count);
    printf("count is %d\n", kept_number);
    return 0;
}

static int child_may_deadlock(void) {
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        _exit(may_deadlock());
    return waitpid(child, &status, 0) < 0 || status;
}

static int consumes_file(void) {
    int made = open("output", O_WRONLY | O_CREAT | O_EXCL, 0644);
    char text[8] = "";
    FILE *input = fopen("input", "r");
    if (made < 0 || !input || !fgets(text, sizeof text, input) || write(made, text, 5) != 5)
        return 1;
    return fclose(input) || close(made) || unlink("input") || clean();
}

static int runs_only_once(void) {
    single_threaded();
    FILE *runs = fopen("runs", "a");
    long size = ftell(runs);
    fclose(runs);
    return size > 4 || clean();
}

static int checks_allocations(void) {
    kept = malloc(8);
    return !kept || clean();
}

static int ignores_allocations(void) {
    kept = malloc(8);
    *(volatile char *)kept = 0;
    return 0;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

#define SUBJECT(name)                                                                              \
    if (argc > 1 && strcmp(argv[1], #name) == 0)                                                   \
    return name()

int main(int argc, char **argv) {
    SUBJECT(clean);
    SUBJECT(single_threaded);
    SUBJECT(loses_block);
    SUBJECT(loses_cycle);
    SUBJECT(loses_block_on_thread);
    SUBJECT(loses_argument);
    SUBJECT(loses_descriptor);
    SUBJECT(loses_pool);
    SUBJECT(forgets_join);
    SUBJECT(keeps_state);
    SUBJECT(loses_in_race);
    SUBJECT(may_deadlock);
    SUBJECT(leaks_and_may_deadlock);
    SUBJECT(always_deadlocks);
    SUBJECT(may_abort);
    SUBJECT(may_miscount);
    SUBJECT(child_may_deadlock);
    SUBJECT(consumes_file);
    SUBJECT(runs_only_once);
    SUBJECT(checks_allocations);
    SUBJECT(ignores_allocations);
    fputs("no such subject\n", stderr);
    return 7;
}
