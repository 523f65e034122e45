#include "rig.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_size_t all_picks;
static atomic_uintptr_t sum_of_picks;

static void *do_nothing(void *argument) {
    return argument;
}

/* glibc's mutexes skip their atomic instructions until a process has had a second thread. */
static void become_threaded(void) {
    pthread_t thread;
    pp_bench_check(pthread_create(&thread, NULL, do_nothing, NULL) == 0, "a thread to start");
    pthread_join(thread, NULL);
}

pp_rig pp_rig_start(const pp_setting *setting) {
    pp_bench_check(setting->threads <= PP_RIG_MOST_THREADS, "one thread or two");
    become_threaded();
    pp_rig rig = {.cuda = strstr(setting->variant, "cuda"),
                  .out_of_order = strstr(setting->variant, "out-of-order")};
    if (rig.cuda) {
        /* Once it is loaded, the name libcuda.so.1 means this one. */
        rig.libcuda = dlopen(PP_SIMULATOR_FOLDER "/libcuda.so.1", RTLD_NOW);
        pp_bench_check(rig.libcuda, "the simulator's libcuda.so.1, which needs CUDA's headers");
    } else {
        pp_bench_check(
            setenv("ZE_ENABLE_ALT_DRIVERS", PP_SIMULATOR_FOLDER "/libze_simulator.so", 1) == 0,
            "memory for the environment");
    }
    return rig;
}

void pp_rig_enter(const pp_rig *rig, void *context) {
    static _Thread_local bool entered;
    if (entered || !rig->cuda)
        return;
    int (*set_current)(void *context) = dlsym(rig->libcuda, "cuCtxSetCurrent");
    entered = set_current(context) == 0;
    pp_bench_check(entered, "the context to become current");
}

void pp_rig_picked(size_t picks, uintptr_t sum) {
    all_picks += picks;
    sum_of_picks += sum;
}

double pp_rig_time_picks(const pp_setting *setting, pp_batch batch, void *context,
                         void *const streams[PP_RIG_STREAMS]) {
    double time = pp_bench_time_threads(setting->threads, batch, context);
    uintptr_t expected = 0;
    for (size_t index = 0; index < PP_RIG_STREAMS; index++) {
        size_t turns = all_picks / PP_RIG_STREAMS + (index < all_picks % PP_RIG_STREAMS);
        expected += (uintptr_t)streams[index] * turns;
    }
    pp_bench_check(sum_of_picks == expected, "each stream in its turn");
    return time;
}
