/* Modules, kernels and host functions. No image is read: any module has any kernel. */
#include "drivers/cuda/simulated/face.h"

#include <stdlib.h>
#include <string.h>

typedef struct function {
    pp_sim_object object;
    char name[];
} function;

typedef struct stream_callback {
    CUstreamCallback call;
    CUstream stream;
    void *argument;
} stream_callback;

CUresult cuModuleLoadData(CUmodule *handle, const void *image) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(handle && image);
    pp_cuda_context *context;
    PP_CUDA_TRY(pp_cuda_context_get(NULL, &context));
    const pp_sim_object *module =
        pp_sim_create(PP_SIM_MODULE, sizeof *module, &pp_cuda_family(context)->object);
    if (!module)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *handle = (CUmodule)module->handle;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule *handle, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
    (void)count, (void)options, (void)values;
    return cuModuleLoadData(handle, image);
}

CUresult cuModuleUnload(CUmodule handle) {
    PP_CUDA_CALL();
    return pp_cuda_result(pp_sim_destroy(pp_sim_get(PP_SIM_MODULE, handle)));
}

CUresult cuModuleGetFunction(CUfunction *handle, CUmodule module_handle, const char *name) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(handle && name);
    pp_sim_object *module = pp_sim_get(PP_SIM_MODULE, module_handle), *found;
    TAILQ_FOREACH(found, &module->children, siblings) {
        if (strcmp(((function *)found)->name, name) == 0)
            break;
    }
    if (!found) {
        size_t size = strlen(name) + 1;
        found = pp_sim_create_implicit(PP_SIM_KERNEL, sizeof(function) + size, module);
        memcpy(((function *)found)->name, name, size);
    }
    *handle = (CUfunction)found->handle;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream_handle, void **parameters, void **extra) {
    PP_CUDA_CALL();
    (void)shared_bytes;
    PP_CUDA_REQUIRE(grid_x && grid_y && grid_z && block_x && block_y && block_z &&
                    !(parameters && extra));
    const pp_sim_object *kernel = pp_sim_get(PP_SIM_KERNEL, handle);
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_get(stream_handle, &stream));
    if (kernel->parent->parent != &pp_cuda_family((pp_cuda_context *)stream->object.parent)->object)
        return CUDA_ERROR_INVALID_HANDLE;
    return pp_cuda_submit(stream, &(pp_sim_request){.action = PP_SIM_KERNEL_LAUNCH}, NULL);
}

static CUresult submit_host_function(CUstream handle, CUhostFn call, void *argument) {
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_get(handle, &stream));
    pp_sim_request request = {
        .action = PP_SIM_HOST_FUNCTION, .host_function = call, .argument = argument};
    return pp_cuda_submit(stream, &request, NULL);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn call, void *argument) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(call);
    return submit_host_function(stream, call, argument);
}

static void run_callback(void *argument) {
    stream_callback callback = *(stream_callback *)argument;
    free(argument);
    callback.call(callback.stream, CUDA_SUCCESS, callback.argument);
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback call, void *argument,
                             unsigned flags) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(call && flags == 0);
    stream_callback *callback = pp_sim_allocate(sizeof *callback);
    *callback = (stream_callback){call, stream, argument};
    CUresult result = submit_host_function(stream, run_callback, callback);
    if (result != CUDA_SUCCESS)
        free(callback);
    return result;
}
