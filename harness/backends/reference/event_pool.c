#include "adapter.h"

#include <poolproof/event_pool.h>
#include <stdlib.h>

enum {
    FILL_BYTES = 64
};

/* The library has a pool for each device. The kernel and memory are what its commands work on. */
typedef struct device {
    pp_context *context;
    pp_event_pool *events;
    pp_kernel *kernel;
    void *memory;
} device;

typedef struct pool {
    uint32_t count;
    device devices[];
} pool;

typedef struct queue {
    pp_queue *queue;
    pp_command commands[PP_BACKEND_COMMAND_WAIT + 1];
} queue;

static pp_backend_status destroy(void *object) {
    pool *self = object;
    for (device *each = self->devices; each < self->devices + self->count; each++) {
        pp_event_pool_release(each->events);
        pp_kernel_unload(each->kernel);
        pp_memory_free(each->context, each->memory);
        pp_context_release(each->context);
    }
    free(self);
    return PP_BACKEND_OK;
}

static pp_status open_device(const pp_backend_event_options *options, unsigned number,
                             device *opened) {
    pp_api api = options->level_zero ? PP_API_LEVEL_ZERO : PP_API_CUDA;
    pp_status status = pp_context_open(api, number, &opened->context);
    if (status == PP_OK)
        status = pp_event_pool_create(opened->context, &opened->events);
    if (status == PP_OK)
        status = pp_kernel_load(opened->context, options->kernel_image, options->kernel_size,
                                options->kernel_name, 1, &opened->kernel);
    if (status == PP_OK)
        status = pp_memory_allocate(opened->context, FILL_BYTES, &opened->memory);
    return status;
}

static pp_backend_status create(const pp_backend_event_options *options, void **created) {
    pool *self = calloc(1, sizeof *self + options->devices * sizeof(device));
    if (!self)
        return PP_BACKEND_NO_MEMORY;
    self->count = options->devices;
    pp_status status = PP_OK;
    for (unsigned number = 0; number < self->count && status == PP_OK; number++)
        status = open_device(options, number, &self->devices[number]);
    if (status == PP_OK)
        *created = self;
    else
        destroy(self);
    return reference_status(status);
}

static pp_backend_status create_queue(void *object, const pp_backend_queue_options *options,
                                      void **created) {
    const device *place = &((pool *)object)->devices[options->device];
    queue *self = malloc(sizeof *self);
    if (!self)
        return PP_BACKEND_NO_MEMORY;
    *self = (queue){
        .commands = {
            [PP_BACKEND_COMMAND_KERNEL] = {PP_COMMAND_KERNEL,
                                           .kernel = {.function = place->kernel, .groups = 1}},
            [PP_BACKEND_COMMAND_FILL] = {PP_COMMAND_FILL,
                                         .fill = {.memory = place->memory, .size = FILL_BYTES}},
            [PP_BACKEND_COMMAND_BARRIER] = {.kind = PP_COMMAND_BARRIER},
            [PP_BACKEND_COMMAND_WAIT] = {.kind = PP_COMMAND_WAIT},
        }};
    const pp_queue_options translated = {.out_of_order = options->out_of_order,
                                         .profiling = options->profiling};
    pp_status status = pp_queue_create(place->events, &translated, &self->queue);
    if (status == PP_OK)
        *created = self;
    else
        free(self);
    return reference_status(status);
}

static pp_backend_status destroy_queue(void *object) {
    pp_status status = pp_queue_destroy(((queue *)object)->queue);
    if (status == PP_OK)
        free(object);
    return reference_status(status);
}

static pp_backend_status launch(void *object, const pp_backend_command *command, void **event) {
    const queue *self = object;
    return reference_status(pp_queue_launch(self->queue, &self->commands[command->kind],
                                            (pp_event *const *)command->waits, command->wait_count,
                                            (pp_event **)event));
}

static pp_backend_status finish(void *object) {
    return reference_status(pp_queue_finish(((queue *)object)->queue));
}

static pp_backend_status query(void *event, bool *complete) {
    return reference_status(pp_event_query(event, complete));
}

static pp_backend_status wait_for(void *event) {
    return reference_status(pp_event_wait(event));
}

static pp_backend_status release(void *event) {
    pp_event_release(event);
    return PP_BACKEND_OK;
}

static pp_backend_status native(void *event, void **handle) {
    *handle = pp_event_native(event);
    return PP_BACKEND_OK;
}

static pp_backend_status elapsed(void *start, void *end, int64_t *nanoseconds) {
    return reference_status(pp_event_elapsed(start, end, nanoseconds));
}

static const char *const capabilities[] = {
    "event_pool.cuda",         "event_pool.level_zero", "event_pool.devices",
    "event_pool.out_of_order", "event_pool.fill",       "event_pool.barrier",
    "event_pool.wait",         "event_pool.outlives",   NULL,
};

static const pp_backend_bound bounds[] = {{"event_pool.slack", PP_EVENT_POOL_SLACK}, {0}};

const pp_backend_event_pool reference_event_pool = {
    .component = {sizeof reference_event_pool, capabilities, bounds},
    .create = create,
    .destroy = destroy,
    .create_queue = create_queue,
    .destroy_queue = destroy_queue,
    .launch = launch,
    .finish = finish,
    .query = query,
    .wait = wait_for,
    .release = release,
    .native = native,
    .elapsed = elapsed,
};
