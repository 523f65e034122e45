/* Stream capture. cuda.h does not list the calls that are "potentially unsafe"; those that ask
 * pp_cuda_unsafe_call are the ones that public reports show a real driver to refuse. */
#include "drivers/cuda/simulated/face.h"

/* What invalidated the last capture that this thread ended, if anything did. */
static _Thread_local pp_simulator_culprit last_culprit;

CUresult pp_cuda_unsafe_call(void) {
    return pp_sim_capture_forbid_unsafe_call() ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
                                               : CUDA_SUCCESS;
}

CUresult pp_cuda_break_capture(const pp_sim_strand *strand, CUresult error) {
    if (strand->capture->culprit.function)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    pp_sim_capture_invalidate(strand->capture);
    return error;
}

CUresult pp_cuda_require_uncaptured(const pp_sim_stream *stream) {
    const pp_sim_strand *strand = pp_sim_strand_of(&stream->object);
    return strand ? pp_cuda_break_capture(strand, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
                  : CUDA_SUCCESS;
}

static bool is_within(const pp_sim_object *stream, const void *context) {
    pp_cuda_context *own = (pp_cuda_context *)stream->parent;
    return own == context || pp_cuda_family(own) == context;
}

CUresult pp_cuda_require_none_captured(pp_cuda_context *context) {
    return pp_sim_capture_any_stream(is_within, context, true)
               ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
               : CUDA_SUCCESS;
}

static bool is_blocking_in(const pp_sim_object *stream, const void *context) {
    return stream->parent == context && !stream->facts.non_blocking;
}

CUresult pp_cuda_require_usable(const pp_sim_stream *stream, bool invalidate) {
    bool unusable = pp_cuda_is_legacy(stream) &&
                    pp_sim_capture_any_stream(is_blocking_in, stream->object.parent, invalidate);
    return unusable ? CUDA_ERROR_STREAM_CAPTURE_IMPLICIT : CUDA_SUCCESS;
}

CUresult pp_cuda_capture_step(pp_sim_strand *strand, const pp_sim_step *step) {
    if (strand->capture->culprit.function)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    pp_sim_strand_extend(strand, step);
    return CUDA_SUCCESS;
}

/* It touches only the calling thread's own state, so it is no schedule point and cannot fail. */
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    PP_CUDA_REQUIRE(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    *mode = (CUstreamCaptureMode)pp_sim_capture_exchange_mode((pp_sim_capture_mode)*mode);
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(CUstream handle, CUstreamCaptureMode mode) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_get(handle, &stream));
    if (pp_cuda_is_legacy(stream))
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (pp_sim_strand_of(&stream->object))
        return CUDA_ERROR_ILLEGAL_STATE;
    pp_sim_capture_begin(stream, (pp_sim_capture_mode)mode);
    return CUDA_SUCCESS;
}

static CUresult judge(const pp_sim_strand *origin) {
    const pp_sim_capture *capture = origin->capture;
    if (capture->mode != PP_SIM_CAPTURE_RELAXED && !pp_sim_capture_is_this_threads(capture))
        return CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
    if (capture->culprit.function)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    return pp_sim_graph_leads_to(capture->graph, &origin->front)
               ? CUDA_SUCCESS
               : CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph) {
    PP_CUDA_CALL();
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_get(handle, &stream));
    if (graph)
        *graph = NULL;
    const pp_sim_strand *strand = pp_sim_strand_of(&stream->object);
    if (!strand)
        return CUDA_ERROR_ILLEGAL_STATE;
    if (strand != strand->capture->origin)
        return pp_cuda_break_capture(strand, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    CUresult result = judge(strand);
    last_culprit = strand->capture->culprit;
    bool is_wanted = result == CUDA_SUCCESS && graph;
    if (is_wanted)
        *graph = (CUgraph)strand->capture->graph->handle;
    pp_sim_capture_end(strand->capture, !is_wanted);
    return result;
}

void pp_cuda_check_captured_graph(CUgraph graph) {
    if (!graph && last_culprit.function)
        pp_sim_violation_after(last_culprit.stack, "it was invalidated at",
                               "the graph is null, since %s invalidated its capture",
                               last_culprit.function);
}

static CUresult describe(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                         CUgraph *graph, const CUgraphNode **front, size_t *count) {
    PP_CUDA_REQUIRE(status);
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_get(handle, &stream));
    PP_CUDA_TRY(pp_cuda_require_usable(stream, false));
    const pp_sim_strand *strand = pp_sim_strand_of(&stream->object);
    *status = !strand                             ? CU_STREAM_CAPTURE_STATUS_NONE
              : strand->capture->culprit.function ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                                  : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (id)
        *id = strand ? strand->capture->id : 0;
    if (graph)
        *graph = strand ? (CUgraph)strand->capture->graph->handle : NULL;
    if (front)
        *front = strand ? (const CUgraphNode *)strand->front.handles : NULL;
    if (count)
        *count = strand ? strand->front.count : 0;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status) {
    PP_CUDA_CALL();
    return describe(handle, status, NULL, NULL, NULL, NULL);
}

CUresult cuStreamGetCaptureInfo(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id) {
    PP_CUDA_CALL();
    return describe(handle, status, id, NULL, NULL, NULL);
}

CUresult cuStreamGetCaptureInfo_v2(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **front, size_t *count) {
    PP_CUDA_CALL();
    return describe(handle, status, id, graph, front, count);
}

#if CUDA_VERSION >= 12030
/* Every edge is of the default kind, which is all zeros. */
CUresult cuStreamGetCaptureInfo_v3(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **front,
                                   const CUgraphEdgeData **edges, size_t *count) {
    static const CUgraphEdgeData *defaults; /* an array that is outgrown may still be in use */
    static size_t room;
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(front || !edges);
    size_t found;
    PP_CUDA_TRY(describe(handle, status, id, graph, front, &found));
    if (edges && found > room) {
        room = 2 * found;
        defaults = pp_sim_allocate(room * sizeof *defaults);
    }
    if (edges)
        *edges = defaults;
    if (count)
        *count = found;
    return CUDA_SUCCESS;
}
#endif
