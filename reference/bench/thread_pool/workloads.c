/* The thread-pool workloads. Every library gets the same items and tasks, through a pointer, so
 * that no compiler can drop the empty ones. */
#include "library.h"

#include <math.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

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
static double time_loop(const pp_setting *setting, size_t count, pp_item item) {
    loop shape = {count, item, calloc(count, sizeof *shape.runs)};
    pp_bench_check(shape.runs != NULL, "memory for the counts");
    start(setting);
    double sample = pp_bench_time(run_loops, &shape);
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

/* Each step needs the one before, touches no memory, and takes 1 to 2 ns. */
static uint64_t compute(uint64_t state, size_t steps) {
    for (size_t step = 0; step < steps; step++) {
        state = state * 6364136223846793005U + 1;
        __asm__ volatile("" : "+r"(state));
    }
    return state;
}

/* The same numbers from 0 to 1 in every process. */
static double draw(void) {
    static unsigned short seed[3] = {1, 2, 3};
    return erand48(seed);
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

static double for_2(const pp_setting *setting) {
    pp_bench_check(setting->threads > 1, "a worker");
    uintptr_t number = 0;
    start(setting);
    return pp_bench_time(run_meetings, &number);
}

static double for_1000(const pp_setting *setting) {
    return time_loop(setting, 1000, empty_item);
}

enum {
    SHAPED_ITEMS = 1000,
    STEPS_IN_SHAPED_LOOP = 200000
};

static size_t steps_in_item[SHAPED_ITEMS];

static void shaped_item(void *context, size_t index) {
    (void)context;
    compute(index, steps_in_item[index]);
}

/* Shares one amount of work among the items, by their weights. */
static double time_shape(const pp_setting *setting, double (*weigh)(size_t index)) {
    double weights[SHAPED_ITEMS], total = 0;
    for (size_t index = 0; index < SHAPED_ITEMS; index++)
        total += weights[index] = weigh(index);
    for (size_t index = 0; index < SHAPED_ITEMS; index++)
        steps_in_item[index] = (size_t)(weights[index] / total * STEPS_IN_SHAPED_LOOP);
    return time_loop(setting, SHAPED_ITEMS, shaped_item);
}

static double weigh_evenly(size_t index) {
    (void)index;
    return 1;
}

/* Zipf's law: the first 24 items hold half of the work. */
static double weigh_head(size_t index) {
    return 1.0 / (double)(index + 1);
}

/* As under a mask: the last twentieth holds nine tenths of it. */
static double weigh_tail(size_t index) {
    return index < SHAPED_ITEMS - SHAPED_ITEMS / 20 ? 1 : 171;
}

/* One item holds a third of it. */
static double weigh_spike(size_t index) {
    return index == SHAPED_ITEMS * 3 / 5 ? SHAPED_ITEMS / 2.0 : 1;
}

static double weigh_randomly(size_t index) {
    (void)index;
    return -log(1 - draw());
}

static double even(const pp_setting *setting) {
    return time_shape(setting, weigh_evenly);
}

static double heavy_head(const pp_setting *setting) {
    return time_shape(setting, weigh_head);
}

static double heavy_tail(const pp_setting *setting) {
    return time_shape(setting, weigh_tail);
}

static double one_spike(const pp_setting *setting) {
    return time_shape(setting, weigh_spike);
}

static double random_costs(const pp_setting *setting) {
    return time_shape(setting, weigh_randomly);
}

enum {
    LAYERS = 200,
    MOST_TILES = 128,
    STEPS_IN_SMALLEST_LAYER = 2000,
    LARGEST_OVER_SMALLEST = 100,
    STEPS_BETWEEN_LAYERS = 1000
};

typedef struct tile {
    _Alignas(64) uint64_t value;
} tile;

typedef struct layer {
    size_t tiles, steps_in_tile;
    const struct layer *before;
    uint64_t bias; /* from the serial step */
    tile output[MOST_TILES];
} layer;

/* The first is the input. */
typedef layer network[1 + LAYERS];

static void run_tile(void *context, size_t index) {
    layer *self = context;
    uint64_t input = self->before->output[index * self->before->tiles / self->tiles].value;
    self->output[index].value = compute(input + self->bias + index, self->steps_in_tile);
}

static uint64_t infer(layer *net, void (*run_loop)(size_t, pp_item, void *)) {
    net[0].output[0].value++;
    for (layer *self = net + 1; self <= net + LAYERS; self++) {
        self->bias = compute(self[-1].output[self[-1].tiles - 1].value, STEPS_BETWEEN_LAYERS);
        run_loop(self->tiles, run_tile, self);
    }
    return net[LAYERS].output[0].value;
}

static void loop_serially(size_t count, pp_item item, void *context) {
    for (size_t index = 0; index < count; index++)
        item(context, index);
}

static void run_inferences(void *context, unsigned thread, size_t repeats) {
    for (size_t repeat = 0; repeat < repeats; repeat++)
        infer(((network *)context)[thread], library.loop);
}

/* Each of `callers` runs a network of its own. Small layers are the more common, so that each
 * doubling of the cost has an equal part of the time. They come in no order. */
static double time_networks(const pp_setting *setting, unsigned callers) {
    static network nets[2];
    for (unsigned caller = 0; caller < callers; caller++) {
        nets[caller][0].tiles = 1;
        for (layer *self = nets[caller] + 1; self <= nets[caller] + LAYERS; self++) {
            double rank = (double)((self - nets[caller]) * 77 % LAYERS) / (LAYERS - 1);
            double steps = STEPS_IN_SMALLEST_LAYER / (1 - rank + rank / LARGEST_OVER_SMALLEST);
            self->tiles = 8 + (size_t)(draw() * (MOST_TILES - 8));
            self->steps_in_tile = (size_t)steps / self->tiles;
            self->before = self - 1;
        }
    }
    start(setting);
    double value = pp_bench_time_callers(callers, run_inferences, nets);
    uint64_t result = nets[0][LAYERS].output[0].value;
    nets[0][0].output[0].value--;
    pp_bench_check(infer(nets[0], loop_serially) == result, "the result of a serial run");
    return value;
}

static double layers(const pp_setting *setting) {
    return time_networks(setting, 1);
}

static double two_sessions(const pp_setting *setting) {
    return time_networks(setting, 2);
}

enum {
    OUTER_ITEMS = 3,
    LOOPS_IN_OUTER_ITEM = 8,
    INNER_ITEMS = 64,
    STEPS_IN_INNER_ITEM = 50
};

static void inner_item(void *context, size_t index) {
    (void)context;
    compute(index, STEPS_IN_INNER_ITEM);
}

/* As when each of a small batch runs parallel operators. */
static void outer_item(void *context, size_t index) {
    (void)index;
    for (int inner = 0; inner < LOOPS_IN_OUTER_ITEM; inner++)
        library.loop(INNER_ITEMS, inner_item, context);
}

static double nested(const pp_setting *setting) {
    return time_loop(setting, OUTER_ITEMS, outer_item);
}

enum {
    LEAVES = 1 << 14,
    STEPS_IN_TASK = 50
};

/* Each thread counts its tasks apart. */
static struct { _Alignas(128) size_t count; } tasks_run[64];

static void small_task(void *context) {
    static atomic_uint threads;
    static _Thread_local size_t *count;
    if (!count)
        count = &tasks_run[threads++].count;
    compute((uintptr_t)context, STEPS_IN_TASK);
    ++*count;
}

static void tree_task(void *leaves) {
    void *half = (void *)((uintptr_t)leaves / 2);
    if (half)
        library.branch(tree_task, half, half);
    else
        small_task(NULL);
}

static void produce_stream(void *tasks) {
    for (uintptr_t task = 0; task < (uintptr_t)tasks; task++)
        library.submit(small_task, NULL);
}

static void run_tasks(void *produce, unsigned thread, size_t repeats) {
    (void)thread;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        library.with_tasks(*(pp_step *)produce, (void *)LEAVES);
        size_t total = 0;
        for (size_t index = 0; index < sizeof tasks_run / sizeof *tasks_run; index++)
            total += tasks_run[index].count;
        pp_bench_check(total == LEAVES, "each task to run once");
        memset(tasks_run, 0, sizeof tasks_run);
    }
}

static double time_tasks(const pp_setting *setting, pp_step produce) {
    start(setting);
    pp_bench_check(library.with_tasks != NULL, "a library with tasks");
    return pp_bench_time(run_tasks, &produce) / LEAVES;
}

static double task_tree(const pp_setting *setting) {
    return time_tasks(setting, tree_task);
}

static double submit(const pp_setting *setting) {
    return time_tasks(setting, produce_stream);
}

static double processor_time(void) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec * 1e9 + (double)used.tv_nsec;
}

static double idle_cpu(const pp_setting *setting) {
    for_1000(setting);
    double began = pp_bench_now(), used = processor_time();
    nanosleep(&(struct timespec){.tv_nsec = 400000000}, NULL);
    return (processor_time() - used) / (pp_bench_now() - began);
}

const pp_workload pp_workloads[] = {
    {"for_2", for_2},
    {"for_1000", for_1000},
    {"even", even},
    {"heavy_head", heavy_head},
    {"heavy_tail", heavy_tail},
    {"one_spike", one_spike},
    {"random", random_costs},
    {"layers", layers},
    {"two_sessions", two_sessions},
    {"nested", nested},
    {"task_tree", task_tree},
    {"submit", submit},
    {"idle_cpu", idle_cpu},
    {NULL, NULL},
};
