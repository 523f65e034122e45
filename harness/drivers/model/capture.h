/* Stream capture: while a stream is in a capture, what is submitted to it becomes a node of the
 * capture's graph. This file keeps the state, and the face has the API's rules. */
#ifndef POOLPROOF_DRIVERS_MODEL_CAPTURE_H
#define POOLPROOF_DRIVERS_MODEL_CAPTURE_H

#include "drivers/model/graph.h"

/* Of a capture, and of a thread. CUDA numbers them the same. */
typedef enum pp_sim_capture_mode {
    PP_SIM_CAPTURE_GLOBAL,
    PP_SIM_CAPTURE_THREAD_LOCAL,
    PP_SIM_CAPTURE_RELAXED,
} pp_sim_capture_mode;

typedef struct pp_sim_capture {
    uint64_t id;
    pp_sim_capture_mode mode;
    uint64_t thread;              /* that began it */
    struct pp_sim_strand *origin; /* of the stream on which it began */
    pp_sim_object *graph;         /* implicit until the capture ends */
    pp_simulator_culprit culprit; /* the first call that invalidated it, if any has */
    LIST_ENTRY(pp_sim_capture) link;
} pp_sim_capture;

/* Where a stream or an event stands in a capture: behind these nodes. */
typedef struct pp_sim_strand {
    pp_sim_capture *capture;
    pp_sim_kind kind;
    uintptr_t handle;
    uint64_t id;
    pp_sim_node_set front;
    LIST_ENTRY(pp_sim_strand) link;
} pp_sim_strand;

/* Sets the calling thread's mode, and returns the old one. Needs no lock. */
pp_sim_capture_mode pp_sim_capture_exchange_mode(pp_sim_capture_mode mode);

void pp_sim_capture_begin(pp_sim_stream *stream, pp_sim_capture_mode mode);
bool pp_sim_capture_is_this_threads(const pp_sim_capture *capture);

/* Takes every stream and event out of it. The graph goes to the caller, or with `discard` dies. */
void pp_sim_capture_end(pp_sim_capture *capture, bool discard);

/* Blames the current call, unless the capture is invalid already. */
void pp_sim_capture_invalidate(pp_sim_capture *capture);

/* Invalidates each capture whose mode forbids this thread a call that is unsafe during capture, and
 * returns whether there was any. */
bool pp_sim_capture_forbid_unsafe_call(void);

/* Returns whether any stream that `matches` is in a capture, and if told to invalidates those. */
bool pp_sim_capture_any_stream(bool (*matches)(const pp_sim_object *stream, const void *context),
                               const void *context, bool invalidate);

/* Returns null if the stream or event is in no capture. */
pp_sim_strand *pp_sim_strand_of(const pp_sim_object *object);

/* Puts the object, which is in no other capture, behind all that `leader` is behind. */
void pp_sim_strand_follow(const pp_sim_object *object, const pp_sim_strand *leader);

/* Adds a node behind the strand's, and moves the strand on to it. */
void pp_sim_strand_extend(pp_sim_strand *strand, const pp_sim_step *step);

/* Takes the object out of its capture, if it is in one. A capture ends with its origin. */
void pp_sim_strand_leave(const pp_sim_object *object);

/* This file's part of pp_simulator_restore. */
void pp_sim_restore_captures(void);

#endif
