/* Fills and copies. */
#include "drivers/cuda/simulated/face.h"

static CUresult submit(CUstream handle, const pp_sim_request *request, bool is_synchronous,
                       bool waits) {
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_use(handle, &stream));
    if (is_synchronous)
        PP_CUDA_TRY(pp_cuda_require_uncaptured(stream));
    PP_CUDA_TRY(pp_cuda_submit(stream, request, NULL));
    if (!waits || pp_sim_strand_of(&stream->object))
        return CUDA_SUCCESS;
    return pp_cuda_result(pp_sim_await_stream(stream, PP_SIM_FOREVER));
}

/* Even the synchronous kind waits only if the host can see the memory. */
static CUresult fill(CUdeviceptr target, const void *pattern, size_t width, size_t count,
                     CUstream stream, bool is_synchronous) {
    PP_CUDA_REQUIRE(count <= SIZE_MAX / width && target % width == 0);
    pp_sim_request request = {.action = PP_SIM_FILL,
                              .target = (void *)target,
                              .size = count * width,
                              .source = pattern,
                              .source_size = width};
    request.uses[0] = pp_sim_memory_operand(request.target, request.size);
    const pp_sim_memory *memory = (pp_sim_memory *)request.uses[0];
    PP_CUDA_REQUIRE(memory || count == 0);
    bool is_seen = memory && memory->type != PP_CUDA_DEVICE_MEMORY;
    request.watchable = is_seen && !is_synchronous;
    return submit(stream, &request, is_synchronous, is_seen && is_synchronous);
}

#define FILLS(name, asynchronous_name, type)                                                       \
    CUresult name(CUdeviceptr target, type value, size_t count) {                                  \
        PP_CUDA_CALL();                                                                            \
        return fill(target, &value, sizeof value, count, NULL, true);                              \
    }                                                                                              \
    CUresult asynchronous_name(CUdeviceptr target, type value, size_t count, CUstream stream) {    \
        PP_CUDA_CALL();                                                                            \
        return fill(target, &value, sizeof value, count, stream, false);                           \
    }

FILLS(cuMemsetD8_v2, cuMemsetD8Async, unsigned char)
FILLS(cuMemsetD16_v2, cuMemsetD16Async, unsigned short)
FILLS(cuMemsetD32_v2, cuMemsetD32Async, unsigned)

/* Which ends of a copy must be memory that the driver knows. */
enum {
    EITHER = 0,
    TO_DEVICE = 1,
    FROM_DEVICE = 2
};

/* A copy from pageable memory has read it by the time it returns, and one into it has finished. */
static CUresult copy(void *target, const void *source, size_t size, unsigned ends, CUstream stream,
                     bool is_synchronous) {
    pp_sim_request request = {
        .action = PP_SIM_COPY,
        .uses = {pp_sim_memory_operand(target, size), pp_sim_memory_operand(source, size)},
        .target = target,
        .source = source,
        .size = size};
    PP_CUDA_REQUIRE(size == 0 || (ends & TO_DEVICE ? request.uses[0] : target));
    PP_CUDA_REQUIRE(size == 0 || (ends & FROM_DEVICE ? request.uses[1] : source));
    const pp_sim_memory *into = (pp_sim_memory *)request.uses[0];
    bool is_seen = !into || into->type != PP_CUDA_DEVICE_MEMORY, waits = is_synchronous || !into;
    request.watchable = is_seen && !waits;
    request.source_size = request.uses[1] ? 0 : size;
    PP_CUDA_TRY(submit(stream, &request, is_synchronous, waits));
    if (is_seen)
        pp_cuda_note_reading();
    return CUDA_SUCCESS;
}

#define COPIES(name, asynchronous_name, target_type, source_type, ends)                            \
    CUresult name(target_type target, source_type source, size_t size) {                           \
        PP_CUDA_CALL();                                                                            \
        return copy((void *)target, (const void *)source, size, ends, NULL, true);                 \
    }                                                                                              \
    CUresult asynchronous_name(target_type target, source_type source, size_t size,                \
                               CUstream stream) {                                                  \
        PP_CUDA_CALL();                                                                            \
        return copy((void *)target, (const void *)source, size, ends, stream, false);              \
    }

COPIES(cuMemcpy, cuMemcpyAsync, CUdeviceptr, CUdeviceptr, EITHER)
COPIES(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, CUdeviceptr, CUdeviceptr, TO_DEVICE | FROM_DEVICE)
COPIES(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, CUdeviceptr, const void *, TO_DEVICE)
COPIES(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, void *, CUdeviceptr, FROM_DEVICE)
