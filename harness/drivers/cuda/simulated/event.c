/* An event stands for its latest record. A wait takes the record that is current at the call, so
 * recording again or destroying the event with work pending is harmless, as CUDA promises. */
#include "drivers/cuda/simulated/face.h"

static CUresult event_get(CUevent handle, pp_sim_event **event) {
    if (!handle)
        return CUDA_ERROR_INVALID_HANDLE;
    *event = pp_sim_get(PP_SIM_EVENT, handle);
    return CUDA_SUCCESS;
}

static pp_cuda_context *family_of(const pp_sim_object *object) {
    return pp_cuda_family((pp_cuda_context *)object->parent);
}

CUresult cuEventCreate(CUevent *handle, unsigned flags) {
    PP_CUDA_CALL();
    unsigned known = CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS;
    PP_CUDA_REQUIRE(handle && !(flags & ~known));
    pp_cuda_context *context;
    PP_CUDA_TRY(pp_cuda_context_get(NULL, &context));
    pp_sim_event *event = pp_sim_event_create(&context->object, true);
    if (!event)
        return CUDA_ERROR_OUT_OF_MEMORY;
    event->object.facts.host_visible = true;
    event->object.facts.profiling = !(flags & CU_EVENT_DISABLE_TIMING);
    *handle = (CUevent)event->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent handle) {
    PP_CUDA_CALL();
    pp_sim_event *event;
    PP_CUDA_TRY(event_get(handle, &event));
    pp_sim_strand_leave(&event->object);
    return pp_cuda_result(pp_sim_destroy(&event->object));
}
PP_CUDA_ALIAS(cuEventDestroy, cuEventDestroy_v2);

/* An external record or wait becomes a node. Any other only makes edges. */
static CUresult capture_external(pp_sim_strand *strand, pp_sim_step_kind kind, CUevent event) {
    if (!strand)
        return CUDA_ERROR_ILLEGAL_STATE;
    return pp_cuda_capture_step(strand, &(pp_sim_step){.kind = kind, .event = (uintptr_t)event});
}

static CUresult record(CUevent handle, CUstream stream_handle, unsigned flags) {
    PP_CUDA_REQUIRE(flags <= CU_EVENT_RECORD_EXTERNAL);
    pp_sim_event *event;
    pp_sim_stream *stream;
    PP_CUDA_TRY(event_get(handle, &event));
    PP_CUDA_TRY(pp_cuda_stream_use(stream_handle, &stream));
    if (family_of(&event->object) != family_of(&stream->object))
        return CUDA_ERROR_INVALID_HANDLE;
    if (stream->object.lost)
        return pp_cuda_result(PP_SIM_LOST);
    pp_sim_strand *strand = pp_sim_strand_of(&stream->object);
    if (flags == CU_EVENT_RECORD_EXTERNAL)
        return capture_external(strand, PP_SIM_STEP_RECORD, handle);
    if (strand && strand->capture->culprit.function)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    pp_sim_strand_leave(&event->object);
    if (strand) {
        event->captured = true;
        pp_sim_strand_follow(&event->object, strand);
        return CUDA_SUCCESS;
    }
    pp_sim_request request = {.action = PP_SIM_MARKER, .signal = pp_sim_event_renew(event)};
    return pp_cuda_submit(stream, &request, NULL);
}

CUresult cuEventRecord(CUevent handle, CUstream stream) {
    PP_CUDA_CALL();
    return record(handle, stream, CU_EVENT_RECORD_DEFAULT);
}

CUresult cuEventRecordWithFlags(CUevent handle, CUstream stream, unsigned flags) {
    PP_CUDA_CALL();
    return record(handle, stream, flags);
}

static bool is_recorded(const pp_sim_event *event) {
    return !event->flag->set || event->flag->timestamp > 0;
}

/* This is how a stream joins a capture, and how its work is joined to another's. */
static CUresult follow_captured(pp_sim_stream *stream, const pp_sim_event *event) {
    const pp_sim_strand *own = pp_sim_strand_of(&stream->object);
    const pp_sim_strand *leader = pp_sim_strand_of(&event->object);
    PP_CUDA_REQUIRE(leader); /* or its capture has ended */
    if (pp_cuda_is_legacy(stream))
        return pp_cuda_break_capture(leader, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (own && own->capture != leader->capture) {
        pp_sim_capture_invalidate(leader->capture);
        return pp_cuda_break_capture(own, CUDA_ERROR_STREAM_CAPTURE_MERGE);
    }
    if (leader->capture->culprit.function)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    pp_sim_strand_follow(&stream->object, leader);
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream_handle, CUevent handle, unsigned flags) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(flags <= CU_EVENT_WAIT_EXTERNAL);
    pp_sim_event *event;
    pp_sim_stream *stream;
    PP_CUDA_TRY(event_get(handle, &event));
    PP_CUDA_TRY(pp_cuda_stream_use(stream_handle, &stream));
    pp_sim_strand *strand = pp_sim_strand_of(&stream->object);
    if (flags == CU_EVENT_WAIT_EXTERNAL)
        return capture_external(strand, PP_SIM_STEP_WAIT, handle);
    if (event->captured)
        return follow_captured(stream, event);
    if (!strand)
        return pp_cuda_submit(stream, &(pp_sim_request){.action = PP_SIM_MARKER}, event->flag);
    return is_recorded(event) ? pp_cuda_break_capture(strand, CUDA_ERROR_STREAM_CAPTURE_ISOLATION)
                              : CUDA_SUCCESS;
}

/* A captured record stands for no work that the host could ask about. */
static CUresult require_uncaptured(const pp_sim_event *event) {
    if (!event->captured)
        return CUDA_SUCCESS;
    const pp_sim_strand *strand = pp_sim_strand_of(&event->object);
    if (strand)
        pp_sim_capture_invalidate(strand->capture);
    return CUDA_ERROR_CAPTURED_EVENT;
}

static CUresult await(CUevent handle, uint64_t nanoseconds) {
    pp_sim_event *event;
    PP_CUDA_TRY(event_get(handle, &event));
    PP_CUDA_TRY(require_uncaptured(event));
    if (is_recorded(event))
        PP_CUDA_TRY(pp_cuda_unsafe_call());
    return pp_cuda_result(pp_sim_await(event->flag, nanoseconds));
}

CUresult cuEventQuery(CUevent handle) {
    PP_CUDA_CALL();
    return await(handle, 0);
}

CUresult cuEventSynchronize(CUevent handle) {
    PP_CUDA_CALL();
    return await(handle, PP_SIM_FOREVER);
}

static bool is_timed(const pp_sim_event *event) {
    return is_recorded(event) && event->object.facts.profiling;
}

CUresult cuEventElapsedTime_v2(float *milliseconds, CUevent start_handle, CUevent end_handle) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(milliseconds);
    pp_sim_event *start, *end;
    PP_CUDA_TRY(event_get(start_handle, &start));
    PP_CUDA_TRY(event_get(end_handle, &end));
    PP_CUDA_TRY(require_uncaptured(start));
    PP_CUDA_TRY(require_uncaptured(end));
    if (!is_timed(start) || !is_timed(end) || family_of(&start->object) != family_of(&end->object))
        return CUDA_ERROR_INVALID_HANDLE;
    PP_CUDA_TRY(pp_cuda_result(pp_sim_await(start->flag, 0)));
    PP_CUDA_TRY(pp_cuda_result(pp_sim_await(end->flag, 0)));
    int64_t ticks = (int64_t)(end->flag->timestamp - start->flag->timestamp);
    *milliseconds = (float)((double)ticks * pp_sim_trait(PP_TRAIT_TICK) / 1e6);
    return CUDA_SUCCESS;
}
PP_CUDA_ALIAS(cuEventElapsedTime, cuEventElapsedTime_v2);
