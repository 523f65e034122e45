/* The simulator's controls. All are thread-safe, and what they change lasts until
 * pp_simulator_restore. Counts and limits leave out what the harness itself asks of the driver. */
#ifndef POOLPROOF_DRIVERS_MODEL_SIMULATOR_H
#define POOLPROOF_DRIVERS_MODEL_SIMULATOR_H

#include "drivers/model/facts.h"
#include "probe/ledger.h"
#include "probe/stack.h"

#define PP_SIMULATOR_DEVICE_NAME "Poolproof simulated device"

enum {
    PP_SIMULATOR_DEVICES = 2, /* unless it is told otherwise */
    PP_SIMULATOR_MOST_DEVICES = 32,
    PP_SIMULATOR_HISTORY = 65536
};

/* What is built into the devices, so that a library may read it once and keep it. */
typedef enum pp_simulator_trait {
    PP_TRAIT_DEVICES,
    PP_TRAIT_PRIORITIES,     /* how many a CUDA stream can have */
    PP_TRAIT_CLOCK_BITS,     /* of a Level Zero kernel timestamp */
    PP_TRAIT_TICK,           /* in nanoseconds */
    PP_TRAIT_QUEUE_GROUPS,   /* of a Level Zero device */
    PP_TRAIT_COMPUTE_GROUPS, /* a bit for each of those that runs kernels */
    PP_TRAIT_OLD_VERSION,    /* the minor version of an older Level Zero driver, or 0 */
    PP_TRAIT_COUNT
} pp_simulator_trait;

/* Changes a trait unless `value` is 0, and returns what it now is. Once the backend has seen a
 * trait, neither this nor pp_simulator_restore changes it. */
uint32_t pp_simulator_refit(pp_simulator_trait trait, uint32_t value);

/* Has the devices' counter show `ticks` at the start of the run. Returns false if it is too late,
 * because a command has been submitted. */
bool pp_simulator_start_clock(uint64_t ticks);

/* Has each command that completes from now on move the clock by this much. */
void pp_simulator_pace(uint64_t ticks);

/* Moves the clock on, and returns the ticks since the run began. */
uint64_t pp_simulator_advance(uint64_t ticks);

/* The life of a command. Starts and ends are numbered together from 1, in the order in which they
 * happen; 0 is not yet. A command starts when nothing is left that it must wait for. */
typedef struct pp_simulator_command {
    uint64_t number;
    const char *kind;
    uintptr_t stream;
    int device;
    bool dropped; /* it ended without running, as its stream was lost */
    uint64_t started, ended;
    uint64_t time; /* of its end, in ticks since the run began */
} pp_simulator_command;

/* Returns false unless `number` is among the run's latest PP_SIMULATOR_HISTORY. */
bool pp_simulator_describe(uint64_t number, pp_simulator_command *command);

/* The numbers of the latest kernel and the latest fill that one thread submitted; 0 for none. */
typedef struct pp_simulator_launches {
    uint64_t kernel, fill;
} pp_simulator_launches;

/* Returns and forgets the calling thread's. It is no schedule point, and works on any driver. */
pp_simulator_launches pp_simulator_take_launches(void);

/* Keeps the newest `lag` commands pending; 0 completes each at once. */
void pp_simulator_lag(uint64_t lag);

/* Leaves completion to the schedule or, outside one, to `seed`. */
void pp_simulator_choose(uint64_t seed);

void pp_simulator_reuse_handles(bool reuse);

/* Refuses to create a stream, event pool or event while `room` are alive. */
void pp_simulator_limit(pp_resource resource, uint64_t room);

/* Fails `times` calls of a kind or function, once `after` have succeeded. A wait or a destroy does
 * its job before it fails, unless `at_once`. */
void pp_simulator_fail(const char *call, uint64_t after, uint64_t times, bool at_once);

/* How many calls of a kind or function there have been; of any, if `call` is null. */
uint64_t pp_simulator_calls(const char *call);

/* Holds what is submitted to `stream` from now on. A dead stream is a violation. */
void *pp_simulator_hold_stream(uintptr_t stream);

/* Holds the next command. Returns null if an earlier such hold has not met its command yet. */
void *pp_simulator_hold_next(void);

/* Releases a hold and frees it. Any thread may. */
void pp_simulator_release(void *hold);

/* Pauses nest. */
void pp_simulator_pause(void);
void pp_simulator_resume(void);

/* Completes up to `count` commands, the oldest that are ready first, and returns how many. */
uint64_t pp_simulator_step(uint64_t count);

/* Waits for what the stream holds. Returns false if it is lost, or the driver has shut down. */
bool pp_simulator_await_stream(uintptr_t stream);

/* Returns false if the stream is not alive. */
bool pp_simulator_break_stream(uintptr_t stream);

/* Resets a Level Zero device: its contexts are lost, with all that they hold. It takes new ones
 * once zeDeviceGetStatus has been called. */
void pp_simulator_lose_device(int device);

/* Has it hang, or else begin a reset. That loses the same, and it stays down until the above. */
void pp_simulator_stop_device(int device, bool hung);

typedef struct pp_simulator_culprit {
    const char *function; /* null if there is none */
    const pp_stack *stack;
} pp_simulator_culprit;

/* Returns the call that invalidated the capture that `stream` is in. */
pp_simulator_culprit pp_simulator_capture_culprit(uintptr_t stream);

void pp_simulator_shut_down(void);

typedef struct pp_simulator_counts {
    uint64_t live[PP_RESOURCE_COUNT], peak[PP_RESOURCE_COUNT];
    uint64_t submitted, pending, kernels_run, blocked, failed, late_calls;
} pp_simulator_counts;

pp_simulator_counts pp_simulator_count(void);

/* Returns once `threads` are blocked in host waits. */
void pp_simulator_await_blocked(uint64_t threads);

typedef struct pp_simulator_completion {
    uint64_t command;
    const char *kind;
    uintptr_t stream;
    int device;
} pp_simulator_completion;

/* Reads the completion at `index`, from 0. Returns false past the last. */
bool pp_simulator_history(size_t index, pp_simulator_completion *completion);

/* Describes a context, stream or event. Returns false if `handle` is not a live one. */
bool pp_simulator_inspect(pp_resource resource, uintptr_t handle, pp_driver_facts *facts);

/* Whether `event` is alive and signalled. Unlike a query, it hurries nothing. */
bool pp_simulator_signalled(uintptr_t event);

/* Completes what can complete, ends the simulator's threads, and puts every control and count back.
 * No other thread may be in the driver. Does nothing if the simulator has not been used. */
void pp_simulator_restore(void);

#endif
