#include "device/driver.h"

#include <stdlib.h>

pp_status pp_device_stream_create(pp_context *context, const pp_device_stream_options *options,
                                  pp_device_stream **created) {
    pp_status status = pp_context_require_live(context);
    if (status != PP_OK)
        return status;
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

pp_status pp_device_stream_submit(pp_device_stream *stream, const pp_submission *submission) {
    if (!command_is_valid(submission->command, stream->context))
        return PP_INVALID;
    pp_status status = pp_context_require_live(stream->context);
    if (status != PP_OK)
        return status;
    pthread_mutex_lock(&stream->submit_lock);
    status = stream->context->driver->stream_submit(stream, submission);
    pthread_mutex_unlock(&stream->submit_lock);
    return status;
}
