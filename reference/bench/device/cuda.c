/* Bare calls to the CUDA driver API, with the context already current. CUDA has one kind of stream,
 * so the order makes no difference. */
#include "rig.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdalign.h>
#include <stdatomic.h>

#define FIND(name) ((__typeof__(name) *)dlsym(rig.libcuda, #name))

static pp_rig rig;
static CUcontext context;
static unsigned long long context_id;
static CUfunction kernel;
static void *streams[PP_RIG_STREAMS];
static __typeof__(cuDevicePrimaryCtxGetState) *get_state;
static __typeof__(cuCtxGetId) *get_id;
static __typeof__(cuLaunchKernel) *launch_kernel;
static __typeof__(cuEventRecord) *record;
static __typeof__(cuStreamSynchronize) *synchronize;
static CUevent events[PP_RIG_MOST_THREADS][PP_RIG_STEP_EVENTS];

static struct { alignas(128) _Atomic uint64_t turn; } ring;

static void must(CUresult result) {
    pp_bench_check(result == CUDA_SUCCESS, "every call to succeed");
}

static void start(const pp_setting *setting) {
    rig = pp_rig_start(setting);
    get_state = FIND(cuDevicePrimaryCtxGetState);
    get_id = FIND(cuCtxGetId);
    launch_kernel = FIND(cuLaunchKernel);
    CUmodule module;
    must(FIND(cuInit)(0));
    must(FIND(cuDevicePrimaryCtxRetain)(&context, 0));
    pp_rig_enter(&rig, context);
    must(get_id(context, &context_id));
    must(FIND(cuModuleLoadData)(&module, PP_RIG_IMAGE));
    must(FIND(cuModuleGetFunction)(&kernel, module, "nop"));
    for (size_t index = 0; index < PP_RIG_STREAMS; index++) {
        CUstream stream;
        must(FIND(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING));
        streams[index] = stream;
    }
}

static void pick(void *unused, unsigned thread, size_t repeats) {
    (void)unused, (void)thread;
    uintptr_t sum = 0;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        unsigned long long id;
        unsigned flags;
        int active;
        must(get_state(0, &flags, &active));
        pp_bench_check(active, "no reset");
        must(get_id(context, &id));
        pp_bench_check(id == context_id, "no reset");
        uint64_t turn = atomic_fetch_add_explicit(&ring.turn, 1, memory_order_relaxed);
        sum += (uintptr_t)streams[turn % PP_RIG_STREAMS];
    }
    pp_rig_picked(repeats, sum);
}

static double stream_pick(const pp_setting *setting) {
    start(setting);
    return pp_rig_time_picks(setting, pick, NULL, streams);
}

static void launch_kernels(void *unused, unsigned thread, size_t repeats) {
    (void)unused;
    pp_rig_enter(&rig, context);
    while (repeats-- > 0)
        must(launch_kernel(kernel, 1, 1, 1, 1, 1, 1, 0, streams[thread], NULL, NULL));
}

static double launch(const pp_setting *setting) {
    start(setting);
    double time = pp_bench_time_threads(setting->threads, launch_kernels, NULL);
    must(FIND(cuCtxSynchronize)());
    return time;
}

static void run_steps(void *unused, unsigned thread, size_t repeats) {
    (void)unused;
    pp_rig_enter(&rig, context);
    while (repeats-- > 0) {
        for (size_t index = 0; index < PP_RIG_STEP_EVENTS; index++) {
            must(launch_kernel(kernel, 1, 1, 1, 1, 1, 1, 0, streams[thread], NULL, NULL));
            must(record(events[thread][index], streams[thread]));
        }
        must(synchronize(streams[thread]));
    }
}

static double event_step(const pp_setting *setting) {
    start(setting);
    record = FIND(cuEventRecord);
    synchronize = FIND(cuStreamSynchronize);
    for (unsigned thread = 0; thread < setting->threads; thread++)
        for (size_t index = 0; index < PP_RIG_STEP_EVENTS; index++)
            must(FIND(cuEventCreate)(&events[thread][index], CU_EVENT_DISABLE_TIMING));
    return pp_bench_time_threads(setting->threads, run_steps, NULL);
}

const pp_workload pp_workloads[] = {
    {"stream_pick", stream_pick}, {"launch", launch}, {"event_step", event_step}, {0}};
