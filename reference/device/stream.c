#include "device/driver.h"

#include <stdlib.h>
#include <time.h>

/* A driver that has no room for a wait may find some as work ends. */
enum {
    MOST_REFUSALS = 128,
    NANOSECONDS_BETWEEN_POLLS = 100000,
};

/* Streams that were closed while the driver refused every way to learn of their work's end. To
 * destroy one then is forbidden, to wait could take for ever, and its owner has gone. */
static struct {
    pthread_mutex_t lock;
    pp_device_stream *first;
    atomic_size_t count; /* also read without the lock, where a stale one only puts off a look */
} orphans = {.lock = PTHREAD_MUTEX_INITIALIZER};

static pp_status poll_stream(pp_device_stream *stream) {
    pp_status status = pp_context_require_live(stream->context);
    return status == PP_OK ? stream->context->driver->stream_poll(stream) : status;
}

static bool may_be_running(pp_status status) {
    return status == PP_BUSY || status == PP_EXHAUSTED;
}

/* Leaves other devices alone, which may be in the middle of a reset. Returns false if the driver
 * still refuses. */
static bool destroy_idle_orphans(const pp_context *context) {
    if (atomic_load_explicit(&orphans.count, memory_order_relaxed) == 0)
        return true;
    pp_status status = PP_OK;
    pthread_mutex_lock(&orphans.lock);
    for (pp_device_stream **link = &orphans.first, *orphan;
         status != PP_EXHAUSTED && (orphan = *link);) {
        const pp_context *own = orphan->context;
        bool is_here = own->driver == context->driver && own->device == context->device;
        status = is_here ? poll_stream(orphan) : PP_BUSY;
        if (may_be_running(status)) {
            link = &orphan->next_orphan;
        } else {
            *link = orphan->next_orphan;
            atomic_fetch_sub_explicit(&orphans.count, 1, memory_order_relaxed);
            pp_device_stream_destroy(orphan);
        }
    }
    pthread_mutex_unlock(&orphans.lock);
    return status != PP_EXHAUSTED;
}

static void add_orphan(pp_device_stream *stream) {
    pthread_mutex_lock(&orphans.lock);
    stream->next_orphan = orphans.first;
    orphans.first = stream;
    atomic_fetch_add_explicit(&orphans.count, 1, memory_order_relaxed);
    pthread_mutex_unlock(&orphans.lock);
}

pp_status pp_device_stream_create(pp_context *context, const pp_device_stream_options *options,
                                  pp_device_stream **created) {
    pp_status status = pp_context_require_live(context);
    if (status != PP_OK)
        return status;
    (void)destroy_idle_orphans(context);
    pp_device_stream *stream = calloc(1, context->driver->stream_size);
    if (!stream)
        return PP_NO_MEMORY;
    stream->context = pp_context_retain(context);
    pthread_mutex_init(&stream->submit_lock, NULL);
    pthread_mutex_init(&stream->synchronize_lock, NULL);
    status = context->driver->stream_create(stream, options);
    if (status == PP_OK)
        *created = stream;
    else
        pp_device_stream_destroy(stream);
    return status;
}

void pp_device_stream_destroy(pp_device_stream *stream) {
    if (!stream)
        return;
    if (pp_context_observe(stream->context) == PP_CONTEXT_LIVE)
        stream->context->driver->stream_destroy(stream);
    pthread_mutex_destroy(&stream->synchronize_lock);
    pthread_mutex_destroy(&stream->submit_lock);
    pp_context_release(stream->context);
    free(stream);
}

void pp_device_stream_close(pp_device_stream *stream) {
    /* One refusal that has outlasted our patience is enough for all of a registry's streams. */
    unsigned patience = destroy_idle_orphans(stream->context) ? MOST_REFUSALS : 1;
    pp_status status = pp_device_stream_synchronize(stream);
    while (may_be_running(status) && patience > 0) {
        nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS_BETWEEN_POLLS}, NULL);
        status = poll_stream(stream);
        patience -= status == PP_EXHAUSTED;
    }
    if (may_be_running(status))
        add_orphan(stream);
    else
        pp_device_stream_destroy(stream);
}

unsigned pp_device_stream_lanes(const pp_device_stream *stream) {
    return stream->lanes;
}

uint64_t pp_device_stream_submitted(pp_device_stream *stream) {
    pthread_mutex_lock(&stream->submit_lock);
    uint64_t submitted = stream->submitted;
    pthread_mutex_unlock(&stream->submit_lock);
    return submitted;
}

void *pp_device_stream_native(const pp_device_stream *stream) {
    return stream->native;
}

pp_status pp_device_stream_synchronize(pp_device_stream *stream) {
    if (pp_context_observe(stream->context) != PP_CONTEXT_LIVE)
        return PP_OK;
    return stream->context->driver->stream_synchronize(stream);
}

pp_status pp_device_stream_check(pp_device_stream *stream) {
    pp_status status = pp_context_require_live(stream->context);
    return status == PP_OK ? stream->context->driver->stream_check(stream) : status;
}

static bool command_is_valid(const pp_command *command, const pp_context *context) {
    switch (command->kind) {
    case PP_COMMAND_KERNEL:
        if (command->kernel.argument_count &&
            (!command->kernel.arguments || !command->kernel.argument_sizes))
            return false;
        return command->kernel.function && command->kernel.function->context == context &&
               command->kernel.groups;
    case PP_COMMAND_FILL:
        return command->fill.memory && command->fill.size;
    case PP_COMMAND_BARRIER:
    case PP_COMMAND_WAIT:
        return true;
    }
    return false;
}

pp_status pp_device_stream_submit(pp_device_stream *stream, const pp_submission *submission,
                                  uint64_t *number) {
    if (!command_is_valid(submission->command, stream->context))
        return PP_INVALID;
    pp_status status = pp_context_before_call(stream->context);
    if (status != PP_OK)
        return status;
    pthread_mutex_lock(&stream->submit_lock);
    stream->submitted++;
    status = stream->context->driver->stream_submit(stream, submission);
    if (status == PP_OK)
        *number = stream->submitted;
    pthread_mutex_unlock(&stream->submit_lock);
    return pp_context_after_call(stream->context, status);
}
