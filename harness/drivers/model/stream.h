/* Streams and events as objects, and the host's waits for them. */
#ifndef POOLPROOF_DRIVERS_MODEL_STREAM_H
#define POOLPROOF_DRIVERS_MODEL_STREAM_H

#include "drivers/model/completion.h"

typedef struct pp_sim_event {
    pp_sim_object object;
    pp_sim_flag *flag;
    bool captured; /* its latest record went into a capture, and not to the device */
} pp_sim_event;

/* Each returns null if there is no room. */
pp_sim_stream *pp_sim_stream_create(pp_sim_object *context, bool implicit);
pp_sim_event *pp_sim_event_create(pp_sim_object *parent, bool signalled);

/* Gives the event a new flag, for a command to set, and returns it. Earlier waits keep the old. */
pp_sim_flag *pp_sim_event_renew(pp_sim_event *event);

/* Makes the stream's later commands wait for `flag`. */
void pp_sim_stream_block(pp_sim_stream *stream, pp_sim_flag *flag);

/* Returns a reference to a flag that is set once the stream's present commands have completed. */
pp_sim_flag *pp_sim_stream_drained(pp_sim_stream *stream);

/* Drops the stream's commands, and refuses new ones. */
void pp_sim_stream_lose(pp_sim_stream *stream);

#define PP_SIM_FOREVER UINT64_MAX

/* Waits on the host for up to `nanoseconds`, hurrying what is waited for; 0 polls. Drops the lock
 * if it blocks, so objects must be looked up again afterwards. */
pp_sim_status pp_sim_await(pp_sim_flag *flag, uint64_t nanoseconds);
pp_sim_status pp_sim_await_stream(pp_sim_stream *stream, uint64_t nanoseconds);

#endif
