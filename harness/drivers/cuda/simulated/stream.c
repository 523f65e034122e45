#include "drivers/cuda/simulated/default_stream.h"
#include "drivers/cuda/simulated/face.h"

#include <sys/param.h>

_Thread_local bool pp_cuda_default_is_per_thread;

static pp_cuda_context *context_of(const pp_sim_stream *stream) {
    return (pp_cuda_context *)stream->object.parent;
}

static pp_sim_stream *new_implicit_stream(pp_cuda_context *context, uint64_t thread) {
    pp_sim_stream *stream = pp_sim_stream_create(&context->object, true);
    stream->object.facts.in_order = true;
    stream->thread = thread;
    return stream;
}

static pp_sim_stream *legacy_stream(pp_cuda_context *context) {
    if (!context->legacy_stream)
        context->legacy_stream = new_implicit_stream(context, 0);
    return context->legacy_stream;
}

static pp_sim_stream *per_thread_stream(pp_cuda_context *context) {
    static uint64_t threads;
    static _Thread_local uint64_t self;
    if (!self)
        self = ++threads;
    pp_sim_object *child;
    TAILQ_FOREACH(child, &context->object.children, siblings) {
        if (child->kind == PP_SIM_STREAM && ((pp_sim_stream *)child)->thread == self)
            return (pp_sim_stream *)child;
    }
    return new_implicit_stream(context, self);
}

CUresult pp_cuda_stream_get(CUstream handle, pp_sim_stream **stream) {
    if (handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD) {
        if (pp_sim_died(handle, PP_SIM_DIED_WITH_GREEN_CONTEXT))
            return CUDA_ERROR_CONTEXT_IS_DESTROYED;
        *stream = pp_sim_get(PP_SIM_STREAM, handle);
        return CUDA_SUCCESS;
    }
    pp_cuda_context *context;
    PP_CUDA_TRY(pp_cuda_context_get(NULL, &context));
    bool per_thread = handle ? handle == CU_STREAM_PER_THREAD : pp_cuda_default_is_per_thread;
    *stream = per_thread ? per_thread_stream(context) : legacy_stream(context);
    return CUDA_SUCCESS;
}

CUresult pp_cuda_stream_use(CUstream handle, pp_sim_stream **stream) {
    PP_CUDA_TRY(pp_cuda_stream_get(handle, stream));
    return pp_cuda_require_usable(*stream, true);
}

bool pp_cuda_is_legacy(const pp_sim_stream *stream) {
    return stream == context_of(stream)->legacy_stream;
}

static void follow(pp_sim_stream *stream, pp_sim_stream *leader) {
    if (TAILQ_EMPTY(&leader->pending))
        return;
    pp_sim_flag *drained = pp_sim_stream_drained(leader);
    pp_sim_stream_block(stream, drained);
    pp_sim_flag_drop(drained);
}

/* The legacy default stream waits for the context's blocking streams, and they for it. */
void pp_cuda_order_with_legacy_stream(pp_sim_stream *stream) {
    pp_cuda_context *context = context_of(stream);
    if (stream->object.facts.non_blocking || !context->legacy_stream)
        return;
    if (stream != context->legacy_stream) {
        follow(stream, context->legacy_stream);
        return;
    }
    pp_sim_object *other;
    TAILQ_FOREACH(other, &context->object.children, siblings) {
        if (other->kind == PP_SIM_STREAM && !other->facts.non_blocking && !other->lost &&
            other != &stream->object)
            follow(stream, (pp_sim_stream *)other);
    }
}

CUresult pp_cuda_submit(pp_sim_stream *stream, const pp_sim_request *request, pp_sim_flag *wait) {
    pp_sim_strand *strand = pp_sim_strand_of(&stream->object);
    if (strand) {
        pp_sim_step step = pp_sim_step_of(request);
        return pp_cuda_capture_step(strand, &step);
    }
    pp_sim_memory_check_occupied(request);
    pp_cuda_order_with_legacy_stream(stream);
    return pp_cuda_result(pp_sim_submit(stream, request, &wait, wait != NULL));
}

CUresult pp_cuda_stream_create(CUstream *handle, pp_cuda_context *context, unsigned flags,
                               int priority) {
    PP_CUDA_REQUIRE(handle && flags <= CU_STREAM_NON_BLOCKING);
    pp_sim_stream *stream = pp_sim_stream_create(&context->object, false);
    if (!stream)
        return CUDA_ERROR_OUT_OF_MEMORY;
    pp_driver_facts *facts = &stream->object.facts;
    facts->in_order = true;
    facts->non_blocking = flags == CU_STREAM_NON_BLOCKING;
    facts->priority = priority >= 0 ? 0 : MAX(priority, pp_cuda_highest_priority());
    *handle = (CUstream)stream->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream *handle, unsigned flags, int priority) {
    PP_CUDA_CALL();
    pp_cuda_context *context;
    PP_CUDA_TRY(pp_cuda_context_get(NULL, &context));
    return pp_cuda_stream_create(handle, context, flags, priority);
}

CUresult cuStreamCreate(CUstream *handle, unsigned flags) {
    PP_CUDA_CALL();
    pp_cuda_context *context;
    PP_CUDA_TRY(pp_cuda_context_get(NULL, &context));
    return pp_cuda_stream_create(handle, context, flags, 0);
}

CUresult cuStreamDestroy_v2(CUstream handle) {
    PP_CUDA_CALL();
    if (!handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD)
        return CUDA_ERROR_INVALID_HANDLE;
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_get(handle, &stream));
    pp_sim_strand_leave(&stream->object);
    return pp_cuda_result(pp_sim_destroy(&stream->object));
}
PP_CUDA_ALIAS(cuStreamDestroy, cuStreamDestroy_v2);

static CUresult await(CUstream handle, uint64_t nanoseconds) {
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_use(handle, &stream));
    PP_CUDA_TRY(pp_cuda_require_uncaptured(stream));
    PP_CUDA_TRY(pp_cuda_unsafe_call());
    if (pp_cuda_is_legacy(stream))
        pp_cuda_order_with_legacy_stream(stream);
    return pp_cuda_result(pp_sim_await_stream(stream, nanoseconds));
}

CUresult cuStreamSynchronize(CUstream handle) {
    PP_CUDA_CALL();
    return await(handle, PP_SIM_FOREVER);
}

CUresult cuStreamQuery(CUstream handle) {
    PP_CUDA_CALL();
    return await(handle, 0);
}

/* Defines a call that reads one value from `stream`. Some are unsafe while it is being captured. */
#define STREAM_GETTER(name, type, value, is_safe)                                                  \
    CUresult name(CUstream handle, __typeof__(type) *result) {                                     \
        PP_CUDA_CALL();                                                                            \
        PP_CUDA_REQUIRE(result);                                                                   \
        pp_sim_stream *stream;                                                                     \
        PP_CUDA_TRY(pp_cuda_stream_get(handle, &stream));                                          \
        if (!(is_safe) && pp_sim_strand_of(&stream->object))                                       \
            PP_CUDA_TRY(pp_cuda_unsafe_call());                                                    \
        *result = (value);                                                                         \
        return CUDA_SUCCESS;                                                                       \
    }

STREAM_GETTER(cuStreamGetPriority, int, stream->object.facts.priority, true)
STREAM_GETTER(cuStreamGetDevice, CUdevice, stream->object.facts.device, false)
STREAM_GETTER(cuStreamGetFlags, unsigned, stream->object.facts.non_blocking, true)
STREAM_GETTER(cuStreamGetId, unsigned long long, stream->object.facts.id, false)
STREAM_GETTER(cuStreamGetCtx, CUcontext, (CUcontext)stream->object.parent->handle, true)
