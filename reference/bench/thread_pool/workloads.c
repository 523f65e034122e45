/* The thread-pool workloads. Every library gets the same items and tasks, through a pointer, so
 * that no compiler can drop the empty ones. */
#include "library.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

enum {
    TASKS = 1000000,
    STEPS_IN_EVEN_ITEM = 64,
    STEPS_IN_COSTLIEST_ITEM = 16384
};

static pp_library library;
static _Thread_local bool is_caller;

typedef struct loop {
    size_t count;
    pp_item item;
    atomic_uint *runs; /* for each index, while the loop is being checked */
} loop;

static void start(const pp_setting *setting) {
    is_caller = true;
    library = pp_library_start(setting);
}

static void run_loops(void *context, unsigned thread, size_t repeats) {
    (void)thread;
    const loop *shape = context;
    for (size_t repeat = 0; repeat < repeats; repeat++)
        library.loop(shape->count, shape->item, NULL);
}

static void counted_item(void *context, size_t index) {
    const loop *shape = context;
    pp_bench_check(index < shape->count, "only the loop's own indexes");
    shape->item(NULL, index);
    atomic_fetch_add(&shape->runs[index], 1);
}

/* The check is apart from the timing, because counting costs more than an empty item. */
static pp_sample time_loop(const pp_setting *setting, size_t count, pp_item item) {
    loop shape = {count, item, calloc(count, sizeof *shape.runs)};
    pp_bench_check(shape.runs != NULL, "memory for the counts");
    start(setting);
    pp_sample sample = {.value = pp_bench_time(run_loops, &shape)};
    library.loop(count, counted_item, &shape);
    for (size_t index = 0; index < count; index++)
        pp_bench_check(shape.runs[index] == 1, "each index to run once");
    free(shape.runs);
    return sample;
}

static void empty_item(void *context, size_t index) {
    (void)context;
    (void)index;
}

/* Each step needs the one before, and touches no memory. */
static void compute(size_t steps) {
    uint64_t state = steps;
    for (size_t step = 0; step < steps; step++) {
        state = state * 6364136223846793005U + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

static void even_item(void *context, size_t index) {
    (void)context;
    (void)index;
    compute(STEPS_IN_EVEN_ITEM);
}

/* Zipf's law: the first 24 of 1,000 items hold half of the work. */
static void uneven_item(void *context, size_t index) {
    (void)context;
    compute(STEPS_IN_COSTLIEST_ITEM / (index + 1));
}

/* The number of the last loop in which a worker ran an item. Nothing else shares its cache line, or
 * the one that is fetched with it. */
static struct { _Alignas(128) _Atomic uintptr_t number; } helped;

/* The caller cannot finish an item until a worker has run one. */
static void meeting_item(void *context, size_t index) {
    (void)index;
    uintptr_t number = (uintptr_t)context;
    if (!is_caller)
        atomic_store_explicit(&helped.number, number, memory_order_relaxed);
    else
        while (atomic_load_explicit(&helped.number, memory_order_relaxed) != number)
            continue;
}

static void run_meetings(void *context, unsigned thread, size_t repeats) {
    (void)thread;
    uintptr_t *number = context;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        library.loop(2, meeting_item, (void *)++*number);
        pp_bench_check(helped.number == *number, "a worker to take part");
    }
}

static pp_sample for_2(const pp_setting *setting) {
    pp_bench_check(setting->threads > 1, "a worker");
    uintptr_t number = 0;
    start(setting);
    return (pp_sample){.value = pp_bench_time(run_meetings, &number)};
}

static pp_sample for_1000(const pp_setting *setting) {
    return time_loop(setting, 1000, empty_item);
}

static pp_sample for_uneven(const pp_setting *setting) {
    return time_loop(setting, 1000, uneven_item);
}

static pp_sample for_even(const pp_setting *setting) {
    return time_loop(setting, 10000, even_item);
}

/* Of the tasks that the caller ran, and those that workers did. */
static struct {
    _Alignas(128) size_t by_caller;
    _Alignas(128) atomic_size_t by_workers;
} tasks_run;

static void counted_task(void *context) {
    (void)context;
    if (is_caller)
        tasks_run.by_caller++;
    else
        atomic_fetch_add_explicit(&tasks_run.by_workers, 1, memory_order_relaxed);
}

static pp_sample time_tasks(size_t count) {
    tasks_run.by_caller = 0;
    tasks_run.by_workers = 0;
    double began = pp_bench_now();
    for (size_t task = 0; task < count; task++)
        library.submit(counted_task, NULL);
    size_t ran_inline = tasks_run.by_caller;
    library.wait();
    double elapsed = pp_bench_now() - began;
    pp_bench_check(tasks_run.by_caller + tasks_run.by_workers == count, "each task to run once");
    return (pp_sample){elapsed / (double)count, (double)ran_inline / (double)count};
}

static pp_sample submit(const pp_setting *setting) {
    start(setting);
    pp_bench_check(library.submit != NULL, "a library with tasks");
    time_tasks(TASKS / 10);
    return time_tasks(TASKS);
}

static double processor_time(void) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec * 1e9 + (double)used.tv_nsec;
}

static pp_sample idle_cpu(const pp_setting *setting) {
    for_1000(setting);
    double began = pp_bench_now(), used = processor_time();
    nanosleep(&(struct timespec){.tv_nsec = 400000000}, NULL);
    return (pp_sample){.value = (processor_time() - used) / (pp_bench_now() - began)};
}

const pp_workload pp_workloads[] = {
    {"for_2", for_2},       {"for_1000", for_1000}, {"for_uneven", for_uneven},
    {"for_even", for_even}, {"submit", submit},     {"idle_cpu", idle_cpu},
    {NULL, NULL},
};
