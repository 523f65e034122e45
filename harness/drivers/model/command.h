/* The commands in flight on streams, and the flags that order them. */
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
    uint64_t timestamp;       /* the time at which it was set; 0 if nothing did */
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
    uint64_t time;           /* at which the latest of its finished commands ended */
    uint64_t thread;         /* whose default stream it is, by the face's numbering; or 0 */
    bool synchronous;        /* each submission waits for it */
    bool copies_only;        /* it is on an engine that runs no kernels */
} pp_sim_stream;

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
    bool watchable; /* the host can wait for it by looking at the target */

    void (*host_function)(void *argument);
    void *argument;
} pp_sim_request;

struct pp_sim_command {
    pp_sim_request request;
    pp_sim_stream *stream;
    pp_owner owner;
    uint64_t sequence; /* among all commands */
    uint64_t number;   /* among work; otherwise 0 */
    uint64_t time;     /* of its submission, and at last of its end */
    bool wanted, young;
    void (*returned)(pp_sim_command *command); /* set once it runs as a host function */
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

/* Rises with each submission. */
uint64_t pp_sim_sequence(void);

static inline bool pp_sim_is_work(const pp_sim_command *command) {
    return command->request.action <= PP_SIM_HOST_FUNCTION;
}

/* Adds a command to a stream that is not lost, with room for one wait more than `waits`. */
pp_sim_command *pp_sim_command_add(pp_sim_stream *stream, const pp_sim_request *request,
                                   pp_sim_flag *const *waits, uint32_t wait_count);
void pp_sim_command_await(pp_sim_command *command, pp_sim_flag *flag);

/* Signals what waits for the command, and frees it. */
void pp_sim_command_finish(pp_sim_command *command);

/* Moves the command to `queue`, or with null to none. */
void pp_sim_enqueue(pp_sim_command *command, pp_sim_queue *queue);

/* Has pp_sim_next_unblocked look at the command again. */
void pp_sim_reconsider(pp_sim_command *command);

/* Returns a reconsidered command that waits for nothing or whose stream is lost; null if none. */
pp_sim_command *pp_sim_next_unblocked(void);

/* Marks all that stands between now and the flag as wanted. */
void pp_sim_want(pp_sim_flag *flag);

#endif
