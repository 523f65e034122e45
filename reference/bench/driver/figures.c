#include "figures.h"

/* Each peer's ways to run a loop. Those with an atomic operation for every few items are hopeless
 * for empty ones, and those with fixed parts for uneven ones. */
#define FIXED_PARTS                                                                                \
    {"pthreadpool, tiled", "pool-pthreadpool", "tiled"}, {"oneTBB, static", "pool-tbb", "static"}, \
        {"libgomp, static", "pool-openmp", "static"}, {"libomp, static", "pool-libomp", "static"}, \
    {                                                                                              \
        "Eigen, shards", "pool-eigen", "shards"                                                    \
    }
#define BALANCING                                                                                  \
    {"pthreadpool", "pool-pthreadpool", "items"},                                                  \
        {"pthreadpool, tiles of 8", "pool-pthreadpool", "eights"},                                 \
        {"oneTBB, auto", "pool-tbb", "auto"}, {"libgomp, dynamic", "pool-openmp", "dynamic"},      \
        {"libomp, dynamic", "pool-libomp", "dynamic"},                                             \
        {"libomp, guided", "pool-libomp", "guided"}, {                                             \
        "Eigen", "pool-eigen", NULL                                                                \
    }
#define REFERENCE                                                                                  \
    { "reference", "pool-reference", NULL }
#define TASKS                                                                                      \
    {"oneTBB", "pool-tbb", NULL}, {"libgomp", "pool-openmp", NULL},                                \
        {"libomp", "pool-libomp", NULL}, {"Eigen", "pool-eigen", NULL}, {                          \
        "Eigen, one worker", "pool-eigen", "shards"                                                \
    }

#define CACHES                                                                                     \
    { {"reference", "cache-reference", NULL}, {"liburcu, QSBR", "cache-urcu", NULL}, }

#define LEVEL_ZERO_QUEUES                                                                          \
    {"Level Zero, in order", "device-reference", "level-zero"},                                    \
        {"  bare", "device-level-zero", "level-zero"},                                             \
        {"Level Zero, unordered", "device-reference", "level-zero,out-of-order"}, {                \
        "  bare", "device-level-zero", "level-zero,out-of-order"                                   \
    }

#ifdef PP_HAVE_CUDA
#define CUDA_QUEUES                                                                                \
    {"CUDA, in order", "device-reference", "cuda"}, {"  bare", "device-cuda", "cuda"},             \
        {"CUDA, unordered", "device-reference", "cuda,out-of-order"}, {                            \
        "  bare", "device-cuda", "cuda"                                                            \
    }
#else
#define CUDA_QUEUES
#endif

const pp_figure pp_figures[] = {
    {.name = "layers",
     .meaning = "a chain of 200 dependent layers of 2 to 200 us, with serial steps between",
     .target = 0.95,
     .rounds = 7,
     .contenders = {REFERENCE, FIXED_PARTS, BALANCING}},
    {.name = "shapes",
     .meaning = "a loop of 1,000 items, in the worst of five spreads of their cost",
     .target = 1.0,
     .shapes = {"even", "heavy_head", "heavy_tail", "one_spike", "random"},
     .contenders = {REFERENCE, FIXED_PARTS, BALANCING}},
    {.name = "for_2",
     .meaning = "a loop of 2 items in which the worker must take part",
     .target = 0.8,
     .contenders = {REFERENCE, FIXED_PARTS}},
    {.name = "for_1000",
     .meaning = "a loop of 1,000 empty items",
     .target = 0.8,
     .contenders = {REFERENCE, FIXED_PARTS}},
    {.name = "two_sessions",
     .meaning = "layers, from two threads at once on one pool",
     .target = 0.8,
     .rounds = 5,
     .contenders = {{"reference", "pool-reference", "session"}, FIXED_PARTS, BALANCING}},
    {.name = "nested",
     .meaning = "a loop of 3 items that each run 8 small loops",
     .target = 0.8,
     /* pthreadpool and Eigen would deadlock. */
     .contenders = {REFERENCE,
                    {"oneTBB, auto", "pool-tbb", "auto"},
                    {"oneTBB, static", "pool-tbb", "static"},
                    {"libgomp", "pool-openmp", "static"},
                    {"libomp", "pool-libomp", "static"}}},
    {.name = "task_tree",
     .meaning = "each of the 16,384 small leaves of a binary tree of tasks",
     .target = 0.8,
     .contenders = {REFERENCE, TASKS}},
    {.name = "submit",
     .meaning = "each of 16,384 small tasks, submitted by one thread and then waited for",
     .target = 0.67,
     .rounds = 5,
     .contenders = {REFERENCE, TASKS}},
    {.name = "oversubscribed",
     .meaning = "layers, with 8 threads on 2 cores",
     .target = 1.0,
     .workload = "layers",
     .threads = 8,
     .rounds = 3,
     /* pthreadpool spins without yielding, and so takes a time slice for each loop. */
     .contenders = {REFERENCE,
                    {"oneTBB, auto", "pool-tbb", "auto"},
                    {"libgomp, static", "pool-openmp", "static"},
                    {"libomp, static", "pool-libomp", "static"},
                    {"Eigen", "pool-eigen", NULL}}},
    {.name = "idle_cpu",
     .meaning = "the share of one core used in the 400 ms after a burst",
     .kind = PP_CORE_SHARE,
     .target = 0.005,
     .rounds = 3,
     .contenders = {{"reference", "pool-reference", NULL},
                    {"pthreadpool", "pool-pthreadpool", "tiled"},
                    {"oneTBB", "pool-tbb", "auto"},
                    {"libgomp", "pool-openmp", "static"},
                    {"libomp", "pool-libomp", "static"},
                    {"Eigen", "pool-eigen", NULL}}},
    {.name = "callbacks",
     .meaning = "for_1000 in a session",
     .target = 1.1,
     .rounds = 21, /* its margin is less than a busy machine's noise */
     .workload = "for_1000",
     .contenders = {{"empty work callbacks", "pool-reference", "callbacks"},
                    {"none", "pool-reference", "session"}}},

    {.name = "cache_hit",
     .meaning = "a hit with its pin and release, on keys of 64 to 256 bytes over 4 caches",
     .target = 1.0,
     .contenders = CACHES},
    {.name = "cache_evict",
     .meaning = "a look-up, of which a fifth evict, with 20,000 pins held",
     .target = 0.5,
     .contenders = {{"reference", "cache-reference", NULL},
                    {"locked LRU map", "cache-lru", NULL},
                    {"the same, spinning", "cache-lru", "adaptive"}}},
    {.name = "stream_pick",
     .meaning = "a warm pick, over a bare increment, index and query of the context",
     .kind = PP_WORST_PAIR,
     .target = 1.5,
     .also_alone = true,
     .rounds = 5,
     .contenders = {{"Level Zero", "device-reference", "level-zero"},
                    {"  bare", "device-level-zero", "level-zero"},
#ifdef PP_HAVE_CUDA
                    {"CUDA", "device-reference", "cuda"},
                    {"  bare", "device-cuda", "cuda"}
#endif
     }},
    {.name = "launch",
     .meaning = "a launch with no output event, over the same bare calls to the simulator",
     .kind = PP_WORST_PAIR,
     .target = 2.0,
     .also_alone = true,
     .rounds = 5,
     .contenders = {LEVEL_ZERO_QUEUES, CUDA_QUEUES}},
    {.name = "event_step",
     .meaning = "a warm step of 1,000 held events, over bare calls on events made beforehand",
     .kind = PP_WORST_PAIR,
     .target = 1.5,
     .also_alone = true,
     .rounds = 5,
     .contenders = {LEVEL_ZERO_QUEUES, CUDA_QUEUES}},

    {.name = "runner",
     .meaning = "each of 500 trivial cases",
     .rounds = 3,
     .contenders = {{"poolproof run", "runner", "poolproof"}, {"ctest", "runner", "ctest"}}},
    {.name = "runner_files",
     .meaning = "runner, with a file for each case (only if named)",
     .workload = "runner",
     .only_if_named = true,
     .rounds = 3,
     .contenders = {{"poolproof run", "runner", "files"}, {"ctest", "runner", "ctest"}}},
    {.name = "schedules",
     .meaning = "one run of an instrumented program with three threads and two mutexes",
     .target = 1.0,
     .threads = 1,
     .rounds = 3,
     .contenders = {{"poolproof explore", "schedules", "instrumented"},
                    {"plain runs", "schedules", "plain"}}},
    {.name = "instrumented",
     .meaning = "schedules, of the plain program (only if named)",
     .workload = "schedules",
     .threads = 1,
     .only_if_named = true,
     .rounds = 5,
     .contenders = {{"poolproof explore", "schedules", "explored"},
                    {"plain runs", "schedules", "plain"}}},
    {.name = "private_step",
     .meaning = "an instrumented access to memory that one thread alone uses",
     .target = 3.0,
     .rounds = 5,
     .contenders = {{"poolproof explore", "schedules", "explored"},
                    {"ThreadSanitizer", "schedules", "sanitized"}}},

    {.name = "loop_scaling",
     .meaning = "a loop of 1,000 equal items, by the number of threads",
     .kind = PP_SCALING,
     .workload = "even",
     .rounds = 3,
     .contenders = {REFERENCE,
                    {"oneTBB, auto", "pool-tbb", "auto"},
                    {"libgomp, static", "pool-openmp", "static"}}},
    {.name = "cache_scaling",
     .meaning = "cache_hit, by the number of threads",
     .kind = PP_SCALING,
     .workload = "cache_hit",
     .rounds = 3,
     .contenders = CACHES},
};

const size_t pp_figure_count = sizeof pp_figures / sizeof *pp_figures;
