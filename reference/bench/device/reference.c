/* The reference's stream registry and queues. */
#include "rig.h"

#include <poolproof/event_pool.h>
#include <poolproof/stream_pool.h>

typedef struct launcher {
    pp_rig rig;
    void *native_context;
    pp_queue *queues[PP_RIG_MOST_THREADS]; /* one for each thread */
    pp_command command;
} launcher;

static const pp_stream_request any_stream;

static void must(pp_status status) {
    pp_bench_check(status == PP_OK, "every call to succeed");
}

static pp_api api_of(pp_rig rig) {
    return rig.cuda ? PP_API_CUDA : PP_API_LEVEL_ZERO;
}

static void pick(void *registry, unsigned thread, size_t repeats) {
    (void)thread;
    uintptr_t sum = 0;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        pp_stream stream;
        must(pp_stream_registry_pick(registry, &any_stream, &stream));
        sum += (uintptr_t)stream.native;
    }
    pp_rig_picked(repeats, sum);
}

static double stream_pick(const pp_setting *setting) {
    const pp_stream_options options = {.api = api_of(pp_rig_start(setting)),
                                       .compute_streams = PP_RIG_STREAMS,
                                       .transfer_streams = PP_RIG_STREAMS};
    pp_stream_registry *registry;
    must(pp_stream_registry_create(&options, &registry));
    void *streams[PP_RIG_STREAMS];
    for (size_t index = 0; index < PP_RIG_STREAMS; index++) {
        pp_stream stream;
        must(pp_stream_registry_pick(registry, &any_stream, &stream));
        streams[index] = stream.native;
    }
    double sample = pp_rig_time_picks(setting, pick, registry, streams);
    pp_stream_registry_release(registry);
    return sample;
}

static void launch_kernels(void *context, unsigned thread, size_t repeats) {
    const launcher *self = context;
    pp_rig_enter(&self->rig, self->native_context);
    while (repeats-- > 0)
        must(pp_queue_launch(self->queues[thread], &self->command, NULL, 0, NULL));
}

static void run_steps(void *context, unsigned thread, size_t repeats) {
    const launcher *self = context;
    pp_rig_enter(&self->rig, self->native_context);
    pp_event *held[PP_RIG_STEP_EVENTS];
    while (repeats-- > 0) {
        for (size_t index = 0; index < PP_RIG_STEP_EVENTS; index++)
            must(pp_queue_launch(self->queues[thread], &self->command, NULL, 0, &held[index]));
        must(pp_queue_finish(self->queues[thread]));
        for (size_t index = 0; index < PP_RIG_STEP_EVENTS; index++)
            pp_event_release(held[index]);
    }
}

static double time_on_queues(const pp_setting *setting, pp_batch batch) {
    pp_rig rig = pp_rig_start(setting);
    const pp_queue_options options = {.out_of_order = rig.out_of_order};
    launcher self = {.rig = rig, .command = {.kind = PP_COMMAND_KERNEL, .kernel.groups = 1}};
    pp_context *context;
    pp_event_pool *pool;
    must(pp_context_open(api_of(rig), 0, &context));
    self.native_context = pp_context_native(context);
    must(pp_kernel_load(context, PP_RIG_IMAGE, sizeof PP_RIG_IMAGE, "nop", 1,
                        &self.command.kernel.function));
    must(pp_event_pool_create(context, &pool));
    for (unsigned thread = 0; thread < setting->threads; thread++)
        must(pp_queue_create(pool, &options, &self.queues[thread]));

    double time = pp_bench_time_threads(setting->threads, batch, &self);

    for (unsigned thread = 0; thread < setting->threads; thread++) {
        must(pp_queue_finish(self.queues[thread]));
        must(pp_queue_destroy(self.queues[thread]));
    }
    pp_event_pool_release(pool);
    pp_kernel_unload(self.command.kernel.function);
    pp_context_release(context);
    return time;
}

static double launch(const pp_setting *setting) {
    return time_on_queues(setting, launch_kernels);
}

static double event_step(const pp_setting *setting) {
    return time_on_queues(setting, run_steps);
}

const pp_workload pp_workloads[] = {
    {"stream_pick", stream_pick}, {"launch", launch}, {"event_step", event_step}, {0}};
