#include "figures.h"

/* Each peer's ways to run a loop of many small, equal items. */
#define EVEN_LOOPS                                                                                 \
    {                                                                                              \
        {"reference", "pool-reference", NULL},                                                     \
            {"pthreadpool, tiled", "pool-pthreadpool", "tiled"},                                   \
            {"oneTBB, auto", "pool-tbb", "auto"}, {"oneTBB, static", "pool-tbb", "static"},        \
            {"OpenMP, static", "pool-openmp", "static"},                                           \
    }

const pp_figure pp_figures[] = {
    {.name = "for_2",
     .meaning = "a loop of 2 items in which the worker must take part",
     .target = 0.8,
     .contenders = {{"reference", "pool-reference", NULL},
                    {"pthreadpool", "pool-pthreadpool", "items"},
                    {"oneTBB, auto", "pool-tbb", "auto"},
                    {"oneTBB, static", "pool-tbb", "static"},
                    {"OpenMP, static", "pool-openmp", "static"}}},
    {.name = "for_1000",
     .meaning = "a loop of 1,000 empty items",
     .target = 0.8,
     .contenders = EVEN_LOOPS},
    {.name = "for_uneven",
     .meaning = "a loop of 1,000 items with skewed costs",
     .target = 1.0,
     .contenders = {{"reference", "pool-reference", NULL},
                    {"pthreadpool", "pool-pthreadpool", "items"},
                    {"oneTBB, auto", "pool-tbb", "auto"},
                    {"OpenMP, dynamic", "pool-openmp", "dynamic"},
                    {"OpenMP, guided", "pool-openmp", "guided"}}},
    {.name = "submit",
     .meaning = "each of a million tasks, submitted by one thread and then waited for",
     .target = 0.67,
     .rounds = 5,
     .share = "ran inline",
     .contenders = {{"reference", "pool-reference", NULL}, {"oneTBB", "pool-tbb", NULL}}},
    {.name = "oversubscribed",
     .meaning = "for_1000 with 8 threads on 2 cores",
     .target = 1.0,
     .workload = "for_1000",
     .threads = 8,
     .rounds = 5,
     .contenders = EVEN_LOOPS},
    {.name = "idle_cpu",
     .meaning = "the share of one core used in the 400 ms after a burst",
     .kind = PP_CORE_SHARE,
     .target = 0.005,
     .rounds = 3,
     .contenders = {{"reference", "pool-reference", NULL},
                    {"pthreadpool", "pool-pthreadpool", "tiled"},
                    {"oneTBB", "pool-tbb", "auto"},
                    {"OpenMP", "pool-openmp", "static"}}},
    {.name = "callbacks",
     .meaning = "for_1000 in a session",
     .target = 1.1,
     .workload = "for_1000",
     .contenders = {{"empty work callbacks", "pool-reference", "callbacks"},
                    {"none", "pool-reference", "session"}}},

    {.name = "runner",
     .meaning = "each of 1,000 trivial cases",
     .rounds = 3,
     .contenders = {{"poolproof run", "runner", "poolproof"}, {"ctest", "runner", "ctest"}}},
    {.name = "schedules",
     .meaning = "one run of a program with three threads and two mutexes",
     .threads = 1,
     .rounds = 5,
     .contenders = {{"poolproof explore", "schedules", "explored"},
                    {"plain runs", "schedules", "plain"}}},

    {.name = "loop_scaling",
     .meaning = "a loop of 10,000 equal items, by the number of threads",
     .kind = PP_SCALING,
     .workload = "for_even",
     .rounds = 3,
     .contenders = EVEN_LOOPS},
};

const size_t pp_figure_count = sizeof pp_figures / sizeof *pp_figures;
