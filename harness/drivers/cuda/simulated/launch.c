/* Launches of kernels, which take their turn and do nothing, and of host functions, which run. */
#include "drivers/cuda/simulated/face.h"

#include "probe/shortfall.h"

#include <stdlib.h>

typedef struct stream_callback {
    CUstreamCallback call;
    CUstream stream;
    void *argument;
} stream_callback;

static bool has_kernels, has_shared_memory;

void pp_cuda_note_shared_memory(void) {
    has_shared_memory = true;
}

void pp_cuda_note_reading(void) {
    if (has_kernels)
        pp_shortfall_note_kernels();
}

static CUresult launch(CUfunction handle, const CUlaunchConfig *shape) {
    uint64_t threads = (uint64_t)shape->blockDimX * shape->blockDimY * shape->blockDimZ;
    PP_CUDA_REQUIRE(shape->gridDimX && shape->gridDimY && shape->gridDimZ && threads > 0 &&
                    threads <= PP_CUDA_BLOCK_THREADS);
    const pp_sim_object *module = ((pp_sim_object *)pp_sim_get(PP_SIM_KERNEL, handle))->parent;
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_use(shape->hStream, &stream));
    if (module->kind == PP_SIM_MODULE &&
        module->parent != &pp_cuda_family((pp_cuda_context *)stream->object.parent)->object)
        return CUDA_ERROR_INVALID_HANDLE;
    PP_CUDA_TRY(pp_cuda_submit(stream, &(pp_sim_request){.action = PP_SIM_KERNEL_LAUNCH}, NULL));
    has_kernels = true;
    if (has_shared_memory)
        pp_cuda_note_reading();
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **parameters, void **extra) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(!(parameters && extra));
    return launch(handle, &(CUlaunchConfig){grid_x, grid_y, grid_z, block_x, block_y, block_z,
                                            shared_bytes, stream, NULL, 0});
}

CUresult cuLaunchCooperativeKernel(CUfunction handle, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream stream,
                                   void **parameters) {
    PP_CUDA_CALL();
    (void)parameters;
    return launch(handle, &(CUlaunchConfig){grid_x, grid_y, grid_z, block_x, block_y, block_z,
                                            shared_bytes, stream, NULL, 0});
}

/* Only the attributes that have the launch record an event would make a difference here. */
CUresult cuLaunchKernelEx(const CUlaunchConfig *shape, CUfunction handle, void **parameters,
                          void **extra) {
    enum {
        LAUNCH_COMPLETION_EVENT = 12 /* toolkit 12.0 lacks its name */
    };
    static _Atomic bool said;
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(shape && !(parameters && extra));
    for (unsigned index = 0; index < shape->numAttrs; index++) {
        int attribute = (int)shape->attrs[index].id;
        if (attribute == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
            attribute == LAUNCH_COMPLETION_EVENT)
            return pp_cuda_refuse(&said, "cuLaunchKernelEx with an event");
    }
    return launch(handle, shape);
}

static CUresult submit_host_function(pp_sim_stream *stream, CUhostFn call, void *argument) {
    pp_sim_request request = {
        .action = PP_SIM_HOST_FUNCTION, .host_function = call, .argument = argument};
    return pp_cuda_submit(stream, &request, NULL);
}

CUresult cuLaunchHostFunc(CUstream handle, CUhostFn call, void *argument) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(call);
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_use(handle, &stream));
    return submit_host_function(stream, call, argument);
}

static void run_callback(void *argument) {
    stream_callback callback = *(stream_callback *)argument;
    free(argument);
    callback.call(callback.stream, CUDA_SUCCESS, callback.argument);
}

CUresult cuStreamAddCallback(CUstream handle, CUstreamCallback call, void *argument,
                             unsigned flags) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(call && flags == 0);
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_use(handle, &stream));
    PP_CUDA_TRY(pp_cuda_require_uncaptured(stream));
    stream_callback *callback = pp_sim_allocate(sizeof *callback);
    *callback = (stream_callback){call, handle, argument};
    CUresult result = submit_host_function(stream, run_callback, callback);
    if (result != CUDA_SUCCESS)
        free(callback);
    return result;
}
