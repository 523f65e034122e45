/* The CUDA face: a libcuda.so.1 over the model. */
#ifndef POOLPROOF_DRIVERS_CUDA_SIMULATED_FACE_H
#define POOLPROOF_DRIVERS_CUDA_SIMULATED_FACE_H

#include "drivers/model/call.h"
#include "drivers/model/capture.h"
#include "drivers/model/hardware.h"

/* Stops cuda.h from renaming functions, so that each version can be defined under its own name. */
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>

#define PP_CUDA_HAS_GREEN_CONTEXTS (CUDA_VERSION >= 12050)

enum {
    PP_CUDA_MULTIPROCESSORS = 64,
    PP_CUDA_BLOCK_THREADS = 1024, /* at most */
    PP_CUDA_MULTIPROCESSOR_THREADS = 2048,
    PP_CUDA_MULTIPROCESSOR_BLOCKS = 32,
    PP_CUDA_SHARED_BYTES = 48 << 10, /* for a block, unless it asks for more */
    PP_CUDA_MULTIPROCESSOR_SHARED_BYTES = 228 << 10
};

#define PP_CUDA_TOTAL_MEMORY PP_SIM_LARGEST_ALLOCATION

/* The `type` of an allocation. */
typedef enum pp_cuda_memory_type {
    PP_CUDA_DEVICE_MEMORY,
    PP_CUDA_HOST_MEMORY,
    PP_CUDA_MANAGED_MEMORY,
} pp_cuda_memory_type;

typedef struct pp_cuda_context {
    pp_sim_object object;
    bool active;    /* false only for a primary context */
    uint64_t users; /* of a primary context */
    unsigned flags;
    size_t limits[CU_LIMIT_MAX]; /* these two are only kept, for the program to read back */
    CUfunc_cache cache_preference;
    pp_sim_stream *legacy_stream; /* made on first use */
    /* A green context's CUcontext is the child of its CUgreenCtx, which is its primary's. */
    pp_sim_object *green;
} pp_cuda_context;

CUresult pp_cuda_result(pp_sim_status status);
bool pp_cuda_is_started(void);

#define PP_CUDA_CALL()                                                                             \
    PP_SIM_CALL(pp_cuda_result);                                                                   \
    if (!pp_cuda_is_started())                                                                     \
    return CUDA_ERROR_NOT_INITIALIZED

#define PP_CUDA_TRY(expression)                                                                    \
    do {                                                                                           \
        CUresult result_ = (expression);                                                           \
        if (result_ != CUDA_SUCCESS)                                                               \
            return result_;                                                                        \
    } while (0)

#define PP_CUDA_REQUIRE(condition)                                                                 \
    PP_CUDA_TRY((condition) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE)

/* Exports `function` under another version's name, whose signature is the same. */
#define PP_CUDA_ALIAS(name, function)                                                              \
    extern __typeof__(function)(name) __attribute__((alias(#function)))

/* For a use of a function that is not simulated, though others are. */
static inline CUresult pp_cuda_refuse(_Atomic bool *said, const char *use) {
    pp_sim_refuse(said, use, "is not simulated, and answered CUDA_ERROR_NOT_SUPPORTED");
    return CUDA_ERROR_NOT_SUPPORTED;
}

static inline CUresult pp_cuda_check_device(CUdevice device) {
    bool exists = device >= 0 && (uint32_t)device < pp_sim_trait(PP_TRAIT_DEVICES);
    return exists ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

/* The lowest is always 0. */
static inline int pp_cuda_highest_priority(void) {
    return 1 - (int)pp_sim_trait(PP_TRAIT_PRIORITIES);
}

/* Finds an active context; a null handle stands for the current one. */
CUresult pp_cuda_context_get(CUcontext handle, pp_cuda_context **context);

/* Returns the context that shares memory and events with `context`: a green one's primary. */
pp_cuda_context *pp_cuda_family(pp_cuda_context *context);

pp_cuda_context *pp_cuda_primary_retain(CUdevice device);
void pp_cuda_primary_release(pp_cuda_context *primary);

/* Waits for the streams of a context and its green contexts; unless `used` is null, only for those
 * with a command that uses it. */
CUresult pp_cuda_context_await(pp_cuda_context *context, const pp_sim_object *used);

/* Finds a stream; the special handles stand for the current context's. */
CUresult pp_cuda_stream_get(CUstream handle, pp_sim_stream **stream);
CUresult pp_cuda_stream_create(CUstream *handle, pp_cuda_context *context, unsigned flags,
                               int priority);

/* Finds a stream to submit to or wait for. The legacy one cannot be, while a blocking stream of its
 * context is being captured. */
CUresult pp_cuda_stream_use(CUstream handle, pp_sim_stream **stream);
bool pp_cuda_is_legacy(const pp_sim_stream *stream);

/* Has what comes next on the stream wait for the legacy default stream, or that for the others,
 * where CUDA says so. */
void pp_cuda_order_with_legacy_stream(pp_sim_stream *stream);

/* Submits a command in that order, or adds it to the capture that the stream is in. */
CUresult pp_cuda_submit(pp_sim_stream *stream, const pp_sim_request *request, pp_sim_flag *wait);

/* The rules of capture. A call that breaks one gets an error, and invalidates the capture. */

/* For a call that is "potentially unsafe", and so depends on the modes of capture and thread. */
CUresult pp_cuda_unsafe_call(void);
/* For a call that no stream which is being captured allows. */
CUresult pp_cuda_require_uncaptured(const pp_sim_stream *stream);
/* The same for one that takes in every stream of a context. */
CUresult pp_cuda_require_none_captured(pp_cuda_context *context);
/* For the legacy stream; without `invalidate`, only to look at it. */
CUresult pp_cuda_require_usable(const pp_sim_stream *stream, bool invalidate);
/* Invalidates the strand's capture, and returns `error`, or else that it was invalid already. */
CUresult pp_cuda_break_capture(const pp_sim_strand *strand, CUresult error);
/* For a graph that is to be run. It is a violation to have ignored the failure of its capture. */
void pp_cuda_check_captured_graph(CUgraph graph);
/* Adds a node, unless the capture is invalid. */
CUresult pp_cuda_capture_step(pp_sim_strand *strand, const pp_sim_step *step);

/* The two ways for a program to see that its kernels did not run: it has memory that both it and
 * they can reach, or it copies to the host after a launch. */
void pp_cuda_note_shared_memory(void);
void pp_cuda_note_reading(void);

/* Frees an allocation that came from a pool or a graph, with no wait. */
CUresult pp_cuda_free_unordered(pp_sim_memory *memory);

#endif
