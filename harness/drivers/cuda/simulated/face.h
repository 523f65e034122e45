/* The CUDA face: a libcuda.so.1 over the model. */
#ifndef POOLPROOF_DRIVERS_CUDA_SIMULATED_FACE_H
#define POOLPROOF_DRIVERS_CUDA_SIMULATED_FACE_H

#include "drivers/model/call.h"
#include "drivers/model/hardware.h"
#include "drivers/model/stream.h"

/* Stops cuda.h from renaming functions, so that each version can be defined under its own name. */
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>

#define PP_CUDA_HAS_GREEN_CONTEXTS (CUDA_VERSION >= 12050)

enum {
    PP_CUDA_MULTIPROCESSORS = 64
};

typedef struct pp_cuda_context {
    pp_sim_object object;
    bool active;    /* false only for a primary context */
    uint64_t users; /* of a primary context */
    unsigned flags;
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

/* Submits a command, in order with the legacy default stream where CUDA says so. */
CUresult pp_cuda_submit(pp_sim_stream *stream, const pp_sim_request *request, pp_sim_flag *wait);

#endif
