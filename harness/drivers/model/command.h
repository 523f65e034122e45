/* Streams, the commands in flight on them, and the flags that order those. The model has no clock
 * and no device thread: commands complete inside whichever call lets them. */
#ifndef POOLPROOF_DRIVERS_MODEL_COMMAND_H
#define POOLPROOF_DRIVERS_MODEL_COMMAND_H

#include "drivers/model/object.h"

typedef struct pp_sim_command pp_sim_command;
typedef TAILQ_HEAD(pp_sim_queue, pp_sim_command) pp_sim_queue;

/* Something to wait for: a Level Zero event's state, one record of a CUDA event, a hold. */
typedef struct pp_sim_flag {
    uint64_t references;
    bool set;
    bool lost;                /* set by a command that was dropped */
    bool wanted;              /* the host waits for it, directly or not */
    uint64_t timestamp;       /* of the completion that set it */
    pp_sim_command *setter;   /* the oldest pending command known to set it */
    pp_sim_queue parked;      /* commands that wait for it now */
    uint32_t setters;         /* pending commands that will set it, */
    uint32_t resetters;       /* reset it, */
    uint32_t waiters;         /* or have it in their wait lists */
    uint32_t host_waiters;    /* threads inside a wait for it */
    uint32_t earlier_waiters; /* the waiters submitted before `last_reset` */
    uint64_t last_reset;      /* the sequence of the latest command that resets it */
    uint64_t polled_at;       /* how much work had been submitted when it was last polled */
    uint32_t polls;
} pp_sim_flag;

typedef struct pp_sim_stream {
    pp_sim_object object;
    pp_sim_queue pending;
    pp_sim_flag *fence;      /* set by the latest command that blocks later ones */
    uint64_t wanted_through; /* the host waits for every command up to this sequence */
    bool synchronous;        /* each submission waits for it */
} pp_sim_stream;

typedef struct pp_sim_event {
    pp_sim_object object;
    pp_sim_flag *flag;
} pp_sim_event;

typedef enum pp_sim_action {
    /* Work: these lag, are numbered and enter the history. */
    PP_SIM_KERNEL_LAUNCH,
    PP_SIM_FILL,
    PP_SIM_COPY,
    PP_SIM_BARRIER,
    PP_SIM_HOST_FUNCTION,
    /* These only order work. */
    PP_SIM_MARKER,
    PP_SIM_RESET,       /* clears its flag instead of setting it */
    PP_SIM_BOOKKEEPING, /* the model's own, which nothing delays */
} pp_sim_action;

typedef struct pp_sim_request {
    pp_sim_action action;
    bool after_earlier; /* starts after all earlier commands; implied on an in-order stream */
    bool before_later;  /* later commands start after it; likewise */
    pp_sim_flag *signal;
    pp_sim_object *uses[2]; /* each may be null */

    /* `source_size` bytes of the source are read at submission; a fill repeats them. */
    void *target;
    const void *source;
    size_t size, source_size;

    void (*host_function)(void *argument);
    void *argument;
} pp_sim_request;

struct pp_sim_command {
    pp_sim_request request;
    pp_sim_stream *stream;
    pp_owner owner;
    uint64_t sequence; /* among all commands */
    uint64_t number;   /* among work; otherwise 0 */
    bool wanted, young, running;
    pp_sim_flag *fence;
    pp_sim_queue *queue; /* the one that `in_queue` links it into, if any */
    TAILQ_ENTRY(pp_sim_command) in_stream, in_queue, in_youth;
    uint32_t wait_count, waits_passed;
    pp_sim_flag *waits[];
};

/* Flags are counted; a new one has one reference. Dropping null does nothing. */
pp_sim_flag *pp_sim_flag_new(bool set);
pp_sim_flag *pp_sim_flag_keep(pp_sim_flag *flag);
void pp_sim_flag_drop(pp_sim_flag *flag);
void pp_sim_flag_set(pp_sim_flag *flag);
void pp_sim_flag_clear(pp_sim_flag *flag);

/* Each returns null if there is no room. */
pp_sim_stream *pp_sim_stream_create(pp_sim_object *context, bool implicit);
pp_sim_event *pp_sim_event_create(pp_sim_object *parent, bool signalled);

/* Gives the event a new flag, for a command to set, and returns it. Earlier waits keep the old. */
pp_sim_flag *pp_sim_event_renew(pp_sim_event *event);

/* Queues a command behind `waits`, and completes whatever that allows. */
pp_sim_status pp_sim_submit(pp_sim_stream *stream, const pp_sim_request *request,
                            pp_sim_flag *const *waits, uint32_t wait_count);

/* Rises with each submission. */
uint64_t pp_sim_sequence(void);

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
