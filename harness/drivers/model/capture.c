#include "drivers/model/capture.h"

#include "probe/shortfall.h"

#include <stdlib.h>

static LIST_HEAD(, pp_sim_capture) captures;
static LIST_HEAD(, pp_sim_strand) strands;

static _Thread_local struct {
    pp_sim_capture_mode mode;
    uint64_t number; /* 0 until it begins a capture */
} self __attribute__((tls_model("initial-exec")));

pp_sim_capture_mode pp_sim_capture_exchange_mode(pp_sim_capture_mode mode) {
    pp_sim_capture_mode old = self.mode;
    self.mode = mode;
    return old;
}

static pp_sim_strand *add_strand(pp_sim_capture *capture, const pp_sim_object *object) {
    pp_sim_strand *strand = pp_sim_allocate(sizeof *strand);
    *strand = (pp_sim_strand){
        .capture = capture, .kind = object->kind, .handle = object->handle, .id = object->facts.id};
    LIST_INSERT_HEAD(&strands, strand, link);
    return strand;
}

static void remove_strand(pp_sim_strand *strand) {
    LIST_REMOVE(strand, link);
    free(strand->front.handles);
    free(strand);
}

/* Returns null if it has died with its context. */
static const pp_sim_object *object_of(const pp_sim_strand *strand) {
    const pp_sim_object *object = pp_sim_find(strand->kind, (void *)strand->handle);
    return object && object->facts.id == strand->id ? object : NULL;
}

void pp_sim_capture_begin(pp_sim_stream *stream, pp_sim_capture_mode mode) {
    pp_sim_capture *capture = pp_sim_allocate(sizeof *capture);
    capture->id = pp_sim_new_id();
    if (!self.number)
        self.number = capture->id;
    capture->mode = mode;
    capture->thread = self.number;
    capture->origin = add_strand(capture, &stream->object);
    capture->graph = pp_sim_graph_create();
    LIST_INSERT_HEAD(&captures, capture, link);
}

bool pp_sim_capture_is_this_threads(const pp_sim_capture *capture) {
    return capture->thread == self.number;
}

void pp_sim_capture_end(pp_sim_capture *capture, bool discard) {
    for (pp_sim_strand *strand = LIST_FIRST(&strands), *next; strand; strand = next) {
        next = LIST_NEXT(strand, link);
        if (strand->capture == capture)
            remove_strand(strand);
    }
    if (discard)
        pp_sim_discard(capture->graph);
    else
        pp_sim_charge(capture->graph);
    LIST_REMOVE(capture, link);
    free(capture);
}

/* Nothing tells a capture that its origin has died with its context, so each look begins here. */
static void end_orphans(void) {
    for (pp_sim_capture *capture = LIST_FIRST(&captures), *next; capture; capture = next) {
        next = LIST_NEXT(capture, link);
        if (!object_of(capture->origin))
            pp_sim_capture_end(capture, true);
    }
}

void pp_sim_capture_invalidate(pp_sim_capture *capture) {
    static _Atomic bool said;
    if (capture->culprit.function)
        return;
    capture->culprit = (pp_simulator_culprit){pp_sim_current.name, pp_stack_here()};
    pp_shortfall_forget_kernels();
    pp_sim_remark(&said, pp_sim_current.name, "invalidated a stream capture that was under way");
}

static bool forbids_unsafe_calls(const pp_sim_capture *capture) {
    if (self.mode == PP_SIM_CAPTURE_RELAXED)
        return false;
    if (pp_sim_capture_is_this_threads(capture))
        return capture->mode != PP_SIM_CAPTURE_RELAXED;
    return self.mode == PP_SIM_CAPTURE_GLOBAL && capture->mode == PP_SIM_CAPTURE_GLOBAL;
}

bool pp_sim_capture_forbid_unsafe_call(void) {
    end_orphans();
    bool forbidden = false;
    pp_sim_capture *capture;
    LIST_FOREACH(capture, &captures, link) {
        if (forbids_unsafe_calls(capture)) {
            pp_sim_capture_invalidate(capture);
            forbidden = true;
        }
    }
    return forbidden;
}

bool pp_sim_capture_any_stream(bool (*matches)(const pp_sim_object *stream, const void *context),
                               const void *context, bool invalidate) {
    end_orphans();
    bool any = false;
    pp_sim_strand *strand;
    LIST_FOREACH(strand, &strands, link) {
        const pp_sim_object *stream = strand->kind == PP_SIM_STREAM ? object_of(strand) : NULL;
        if (!stream || !matches(stream, context))
            continue;
        any = true;
        if (invalidate)
            pp_sim_capture_invalidate(strand->capture);
    }
    return any;
}

pp_sim_strand *pp_sim_strand_of(const pp_sim_object *object) {
    end_orphans();
    pp_sim_strand *strand;
    LIST_FOREACH(strand, &strands, link) {
        if (strand->id == object->facts.id)
            break;
    }
    return strand;
}

void pp_sim_strand_follow(const pp_sim_object *object, const pp_sim_strand *leader) {
    pp_sim_strand *strand = pp_sim_strand_of(object) ?: add_strand(leader->capture, object);
    pp_sim_node_set_add(&strand->front, &leader->front);
}

void pp_sim_strand_extend(pp_sim_strand *strand, const pp_sim_step *step) {
    pp_sim_node *node = pp_sim_graph_add(strand->capture->graph, step, &strand->front);
    strand->front.count = 0;
    pp_sim_node_set_add(&strand->front, &(pp_sim_node_set){&node->object.handle, 1});
}

void pp_sim_strand_leave(const pp_sim_object *object) {
    pp_sim_strand *strand = pp_sim_strand_of(object);
    if (strand && strand == strand->capture->origin)
        pp_sim_capture_end(strand->capture, true);
    else if (strand)
        remove_strand(strand);
}

pp_simulator_culprit pp_simulator_capture_culprit(uintptr_t stream) {
    PP_SIM_CONTROL();
    const pp_sim_object *found = pp_sim_find(PP_SIM_STREAM, (void *)stream);
    const pp_sim_strand *strand = found ? pp_sim_strand_of(found) : NULL;
    return strand ? strand->capture->culprit : (pp_simulator_culprit){0};
}

void pp_sim_restore_captures(void) {
    for (pp_sim_capture *capture = LIST_FIRST(&captures), *next; capture; capture = next) {
        next = LIST_NEXT(capture, link);
        pp_sim_capture_end(capture, true);
    }
    self.mode = PP_SIM_CAPTURE_GLOBAL;
}
