/* The driver's streams, for the stream and event pools. Every function is thread-safe. */
#ifndef POOLPROOF_DEVICE_STREAM_H
#define POOLPROOF_DEVICE_STREAM_H

#include <poolproof/device.h>

typedef struct pp_device_stream pp_device_stream;

enum {
    PP_DEVICE_MOST_LANES = 4
};

typedef struct pp_device_stream_options {
    int priority;      /* lower is more urgent, 0 is normal; clamped to what the device has */
    bool blocking;     /* CUDA: synchronises with the default stream; refused in a green context */
    bool transfer;     /* Level Zero: on a copy engine, if the device has one */
    bool out_of_order; /* commands may overlap; on CUDA this takes several native streams */
} pp_device_stream_options;

/* A command, with the native events that it waits for and signals. */
typedef struct pp_submission {
    const pp_command *command;
    void **waits;
    uint32_t wait_count;
    void *signal; /* may be null, or signalled by a command that the device has done with */
} pp_submission;

/* The stream holds a reference to `context`. A failure leaves nothing behind. */
pp_status pp_device_stream_create(pp_context *context, const pp_device_stream_options *options,
                                  pp_device_stream **stream);

/* Synchronise first: Level Zero forbids destroying a stream that has work pending. After a reset or
 * shutdown it frees what is left to free, and touches no dead handle. Null is ignored. */
void pp_device_stream_destroy(pp_device_stream *stream);

/* Waits for the stream's work and destroys it, for a caller that cannot fail. If the driver goes on
 * refusing the wait, the stream and its context are kept until a later creation or closing of a
 * stream on that device finds it idle. */
void pp_device_stream_close(pp_device_stream *stream);

/* Commands whose numbers are equal modulo this power of two end in the order of their numbers. It
 * is 0 if none need. */
unsigned pp_device_stream_lanes(const pp_device_stream *stream);

/* Returns the number of the latest command. They count from 1. */
uint64_t pp_device_stream_submitted(pp_device_stream *stream);

/* Returns the CUstream, or the immediate ze_command_list_handle_t. Calls no driver. */
void *pp_device_stream_native(const pp_device_stream *stream);

/* Waits for all earlier work without holding up submissions, and needs no new resource to do so.
 * Succeeds if the context has died, since its work died too. After PP_EXHAUSTED the work may still
 * be running, and after any other failure it is not. */
pp_status pp_device_stream_synchronize(pp_device_stream *stream);

/* Fails if the stream can take no more work, as after a kernel's fault. PP_BUSY while it is being
 * captured into a graph. Does not wait. */
pp_status pp_device_stream_check(pp_device_stream *stream);

/* Gives the command's number. After a failure that is untouched, and the device refers to none of
 * the events, though the command may still run. */
pp_status pp_device_stream_submit(pp_device_stream *stream, const pp_submission *submission,
                                  uint64_t *number);

#endif
