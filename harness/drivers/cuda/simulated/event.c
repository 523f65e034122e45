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
    return pp_cuda_result(pp_sim_destroy(&event->object));
}
PP_CUDA_ALIAS(cuEventDestroy, cuEventDestroy_v2);

CUresult cuEventRecord(CUevent handle, CUstream stream_handle) {
    PP_CUDA_CALL();
    pp_sim_event *event;
    pp_sim_stream *stream;
    PP_CUDA_TRY(event_get(handle, &event));
    PP_CUDA_TRY(pp_cuda_stream_get(stream_handle, &stream));
    if (family_of(&event->object) != family_of(&stream->object))
        return CUDA_ERROR_INVALID_HANDLE;
    if (stream->object.lost)
        return pp_cuda_result(PP_SIM_LOST);
    pp_sim_request request = {.action = PP_SIM_MARKER, .signal = pp_sim_event_renew(event)};
    return pp_cuda_submit(stream, &request, NULL);
}

/* The one flag is for stream capture, which never happens here. */
CUresult cuEventRecordWithFlags(CUevent handle, CUstream stream, unsigned flags) {
    PP_CUDA_REQUIRE(flags == CU_EVENT_RECORD_DEFAULT);
    return cuEventRecord(handle, stream);
}

CUresult cuStreamWaitEvent(CUstream stream_handle, CUevent handle, unsigned flags) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(flags == CU_EVENT_WAIT_DEFAULT);
    pp_sim_event *event;
    pp_sim_stream *stream;
    PP_CUDA_TRY(event_get(handle, &event));
    PP_CUDA_TRY(pp_cuda_stream_get(stream_handle, &stream));
    return pp_cuda_submit(stream, &(pp_sim_request){.action = PP_SIM_MARKER}, event->flag);
}

static CUresult await(CUevent handle, uint64_t nanoseconds) {
    pp_sim_event *event;
    PP_CUDA_TRY(event_get(handle, &event));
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
    bool recorded = !event->flag->set || event->flag->timestamp > 0;
    return recorded && event->object.facts.profiling;
}

CUresult cuEventElapsedTime_v2(float *milliseconds, CUevent start_handle, CUevent end_handle) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(milliseconds);
    pp_sim_event *start, *end;
    PP_CUDA_TRY(event_get(start_handle, &start));
    PP_CUDA_TRY(event_get(end_handle, &end));
    if (!is_timed(start) || !is_timed(end) || family_of(&start->object) != family_of(&end->object))
        return CUDA_ERROR_INVALID_HANDLE;
    PP_CUDA_TRY(pp_cuda_result(pp_sim_await(start->flag, 0)));
    PP_CUDA_TRY(pp_cuda_result(pp_sim_await(end->flag, 0)));
    int64_t ticks = (int64_t)(end->flag->timestamp - start->flag->timestamp);
    *milliseconds = (float)((double)ticks * pp_sim_trait(PP_TRAIT_TICK) / 1e6);
    return CUDA_SUCCESS;
}
PP_CUDA_ALIAS(cuEventElapsedTime, cuEventElapsedTime_v2);
