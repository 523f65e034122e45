#include "drivers/model/memory.h"
#include "drivers/cuda/simulated/face.h"

static CUresult allocate(void **address, size_t size) {
    PP_CUDA_REQUIRE(address && size > 0);
    pp_cuda_context *context;
    PP_CUDA_TRY(pp_cuda_context_get(NULL, &context));
    const pp_sim_memory *memory = pp_sim_memory_create(&pp_cuda_family(context)->object, size, 0);
    if (!memory)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *address = memory->start;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(address);
    void *start;
    PP_CUDA_TRY(allocate(&start, size));
    *address = (uintptr_t)start;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocHost_v2(void **address, size_t size) {
    PP_CUDA_CALL();
    return allocate(address, size);
}

CUresult cuMemHostAlloc(void **address, size_t size, unsigned flags) {
    PP_CUDA_CALL();
    (void)flags;
    return allocate(address, size);
}

CUresult cuMemHostRegister_v2(void *address, size_t size, unsigned flags) {
    PP_CUDA_CALL();
    (void)flags;
    PP_CUDA_REQUIRE(address && size > 0 && size <= UINTPTR_MAX - (uintptr_t)address);
    pp_cuda_context *context;
    PP_CUDA_TRY(pp_cuda_context_get(NULL, &context));
    if (pp_sim_memory_overlaps(address, size))
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    if (!pp_sim_memory_adopt(&pp_cuda_family(context)->object, address, size))
        return CUDA_ERROR_OUT_OF_MEMORY;
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *device_address, void *address, unsigned flags) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(device_address && flags == 0 && pp_sim_memory_find(address));
    *device_address = (uintptr_t)address;
    return CUDA_SUCCESS;
}

/* A real free may wait for the whole device. This waits only for the commands that it must. */
static CUresult release(void *address) {
    if (!address)
        return CUDA_SUCCESS;
    pp_sim_object *memory = &pp_sim_memory_get(address)->object;
    if (memory->uses > 0)
        PP_CUDA_TRY(pp_cuda_context_await((pp_cuda_context *)memory->parent, memory));
    return pp_cuda_result(pp_sim_destroy(&pp_sim_memory_get(address)->object));
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    PP_CUDA_CALL();
    return release((void *)address);
}

CUresult cuMemFreeHost(void *address) {
    PP_CUDA_CALL();
    return release(address);
}

CUresult cuMemHostUnregister(void *address) {
    PP_CUDA_CALL();
    const pp_sim_memory *memory = pp_sim_memory_find(address);
    if (!memory || memory->block || memory->start != address)
        return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    return release(address);
}

static CUresult fill(CUdeviceptr target, const void *pattern, size_t width, size_t count,
                     CUstream handle) {
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_get(handle, &stream));
    PP_CUDA_REQUIRE(count <= SIZE_MAX / width && target % width == 0);
    pp_sim_request request = {.action = PP_SIM_FILL,
                              .target = (void *)target,
                              .size = count * width,
                              .source = pattern,
                              .source_size = width};
    request.uses[0] = pp_sim_memory_operand(request.target, request.size);
    PP_CUDA_REQUIRE(request.uses[0] || count == 0);
    return pp_cuda_submit(stream, &request, NULL);
}

CUresult cuMemsetD8Async(CUdeviceptr target, unsigned char value, size_t count, CUstream stream) {
    PP_CUDA_CALL();
    return fill(target, &value, sizeof value, count, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr target, unsigned value, size_t count, CUstream stream) {
    PP_CUDA_CALL();
    return fill(target, &value, sizeof value, count, stream);
}

/* A copy from pageable memory has read it by the time it returns, and one into it has finished. */
static CUresult copy(void *target, const void *source, size_t size, CUstream handle, bool waits) {
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_get(handle, &stream));
    PP_CUDA_REQUIRE((target && source) || size == 0);
    pp_sim_request request = {
        .action = PP_SIM_COPY,
        .uses = {pp_sim_memory_operand(target, size), pp_sim_memory_operand(source, size)},
        .target = target,
        .source = source,
        .size = size};
    request.source_size = request.uses[1] ? 0 : size;
    PP_CUDA_TRY(pp_cuda_submit(stream, &request, NULL));
    if (request.uses[0] && !waits)
        return CUDA_SUCCESS;
    return pp_cuda_result(pp_sim_await_stream(stream, PP_SIM_FOREVER));
}

#define COPIES(name, asynchronous_name, target_type, source_type)                                  \
    CUresult name(target_type target, source_type source, size_t size) {                           \
        PP_CUDA_CALL();                                                                            \
        return copy((void *)target, (const void *)source, size, NULL, true);                       \
    }                                                                                              \
    CUresult asynchronous_name(target_type target, source_type source, size_t size,                \
                               CUstream stream) {                                                  \
        PP_CUDA_CALL();                                                                            \
        return copy((void *)target, (const void *)source, size, stream, false);                    \
    }

COPIES(cuMemcpy, cuMemcpyAsync, CUdeviceptr, CUdeviceptr)
COPIES(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, CUdeviceptr, CUdeviceptr)
COPIES(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, CUdeviceptr, const void *)
COPIES(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, void *, CUdeviceptr)
