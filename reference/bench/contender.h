/* A contender is a program that measures one library, so that its threads disturb no other:
 *
 *     PROGRAM WORKLOAD THREADS [VARIANT]
 *
 * It takes one sample, checks the results, and prints it. To
 * add one, define pp_workloads, call pp_add_contender in CMake, and name it in driver/figures.c. */
#ifndef POOLPROOF_BENCH_CONTENDER_H
#define POOLPROOF_BENCH_CONTENDER_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pp_setting {
    unsigned threads;
    const char *variant; /* empty if none was given */
} pp_setting;

typedef struct pp_workload {
    const char *name;
    /* Returns nanoseconds for one operation, unless the figure is a share of a core. */
    double (*run)(const pp_setting *setting);
} pp_workload;

/* Each contender defines it, and ends it with a null name. */
extern const pp_workload pp_workloads[];

/* Does the operation `repeats` times. `thread` counts from 0. */
typedef void (*pp_batch)(void *context, unsigned thread, size_t repeats);

/* Warms up, runs batches on the calling thread for some tens of milliseconds, and returns the mean
 * nanoseconds for a repeat. */
double pp_bench_time(pp_batch batch, void *context);

/* The same on `threads` threads at once, the caller being thread 0, each bound for good to a core
 * of its own while there are enough. Returns the nanoseconds that pass for each repeat that any of
 * them does, so perfect scaling divides it by `threads`. */
double pp_bench_time_threads(unsigned threads, pp_batch batch, void *context);

/* The same with no thread bound, for callers of a pool whose workers may run on any core. */
double pp_bench_time_callers(unsigned threads, pp_batch batch, void *context);

/* Monotonic, in nanoseconds. */
double pp_bench_now(void);

/* Ends the contender, and so the benchmark, saying what was expected. */
__attribute__((noreturn)) void pp_bench_fail(const char *expected);

static inline void pp_bench_check(bool holds, const char *expected) {
    if (!holds)
        pp_bench_fail(expected);
}

#ifdef __cplusplus
}
#endif

#endif
