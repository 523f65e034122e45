#include "contender.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* In nanoseconds. The warm-up gives the kernel time to spread new threads over the cores, and a
 * batch is long enough to hide the reading of the clock. */
static const double warm_up_time = 15e6;
static const double sample_time = 35e6;
static const double batch_time = 100e3;

typedef struct timed_thread {
    pp_batch batch;
    void *context;
    unsigned index;
    pthread_barrier_t *warm; /* null for a thread on its own */
    const cpu_set_t *cores;  /* null to leave it unbound */
    pthread_t thread;
    double began, ended, repeats;
} timed_thread;

double pp_bench_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

void pp_bench_fail(const char *expected) {
    fprintf(stderr, "%s: expected %s\n", program_invocation_short_name, expected);
    _Exit(EXIT_FAILURE);
}

/* Returns the repeats that fill a batch. */
static size_t warm_up(const timed_thread *timed) {
    size_t repeats = 1;
    double began = pp_bench_now();
    for (double before = began; before - began < warm_up_time;) {
        timed->batch(timed->context, timed->index, repeats);
        double after = pp_bench_now();
        if (after - before < batch_time)
            repeats *= 2;
        before = after;
    }
    return repeats;
}

/* Left alone, two threads often share a core for a whole sample, and then do not contend. */
static void bind_to_own_core(const timed_thread *timed) {
    unsigned to_skip = timed->index % (unsigned)CPU_COUNT(timed->cores);
    int core = 0;
    while (!CPU_ISSET(core, timed->cores) || to_skip-- > 0)
        core++;
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(core, &own);
    pp_bench_check(sched_setaffinity(0, sizeof own, &own) == 0, "to be bound to a core");
}

static void *take_sample(void *argument) {
    timed_thread *timed = argument;
    if (timed->cores)
        bind_to_own_core(timed);
    size_t repeats = warm_up(timed);
    if (timed->warm)
        pthread_barrier_wait(timed->warm);
    timed->began = pp_bench_now();
    do {
        timed->batch(timed->context, timed->index, repeats);
        timed->repeats += (double)repeats;
        timed->ended = pp_bench_now();
    } while (timed->ended - timed->began < sample_time);
    return NULL;
}

double pp_bench_time(pp_batch batch, void *context) {
    timed_thread timed = {.batch = batch, .context = context};
    take_sample(&timed);
    return (timed.ended - timed.began) / timed.repeats;
}

static double time_together(unsigned threads, const cpu_set_t *cores, pp_batch batch,
                            void *context) {
    pthread_barrier_t warm;
    timed_thread *all = calloc(threads, sizeof *all);
    pp_bench_check(all && pthread_barrier_init(&warm, NULL, threads) == 0, "memory for threads");
    for (unsigned index = 0; index < threads; index++)
        all[index] = (timed_thread){
            .batch = batch, .context = context, .index = index, .warm = &warm, .cores = cores};
    for (unsigned index = 1; index < threads; index++)
        pp_bench_check(pthread_create(&all[index].thread, NULL, take_sample, &all[index]) == 0,
                       "a thread to start");
    take_sample(&all[0]);

    timed_thread whole = all[0];
    for (unsigned index = 1; index < threads; index++) {
        pthread_join(all[index].thread, NULL);
        whole.began = all[index].began < whole.began ? all[index].began : whole.began;
        whole.ended = all[index].ended > whole.ended ? all[index].ended : whole.ended;
        whole.repeats += all[index].repeats;
    }
    pthread_barrier_destroy(&warm);
    free(all);
    return (whole.ended - whole.began) / whole.repeats;
}

double pp_bench_time_threads(unsigned threads, pp_batch batch, void *context) {
    cpu_set_t cores;
    pp_bench_check(sched_getaffinity(0, sizeof cores, &cores) == 0, "to read the affinity mask");
    return time_together(threads, &cores, batch, context);
}

double pp_bench_time_callers(unsigned threads, pp_batch batch, void *context) {
    return time_together(threads, NULL, batch, context);
}

int main(int count, char **arguments) {
    pp_bench_check(count == 3 || count == 4, "the arguments WORKLOAD THREADS [VARIANT]");
    pp_setting setting = {.threads = (unsigned)strtoul(arguments[2], NULL, 10),
                          .variant = count == 4 ? arguments[3] : ""};
    pp_bench_check(setting.threads > 0, "at least one thread");

    const pp_workload *workload = pp_workloads;
    while (workload->name && strcmp(workload->name, arguments[1]) != 0)
        workload++;
    pp_bench_check(workload->name != NULL, "the name of one of its workloads");
    printf("%.9g\n", workload->run(&setting));
    return EXIT_SUCCESS;
}
