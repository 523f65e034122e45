/* Fills and copies. Each is written once, for a stream that is null in the synchronous forms. */
#include "drivers/cuda/runtime/runtime.h"

#include "probe/shortfall.h"

#include <stdint.h>

#define FORWARD PP_CUDART_FORWARD
#define STREAM                                                                                     \
    &(CUstream) {                                                                                  \
        pp_cudart_stream(stream)                                                                   \
    }

typedef enum direction {
    HOST_TO_HOST,
    HOST_TO_DEVICE,
    DEVICE_TO_HOST,
    DEVICE_TO_DEVICE,
    INFERRED
} direction;

extern __typeof__(cuMemcpy) cuMemcpy_ptds;
extern __typeof__(cuMemcpyHtoD_v2) cuMemcpyHtoD_v2_ptds;
extern __typeof__(cuMemcpyDtoH_v2) cuMemcpyDtoH_v2_ptds;
extern __typeof__(cuMemcpyDtoD_v2) cuMemcpyDtoD_v2_ptds;
extern __typeof__(cuMemsetD8_v2) cuMemsetD8_v2_ptds;

#define ISSUE(synchronous, asynchronous, ...)                                                      \
    (stream                            ? asynchronous(__VA_ARGS__, *stream)                        \
     : pp_cudart_default_is_per_thread ? synchronous##_ptds(__VA_ARGS__)                           \
                                       : synchronous(__VA_ARGS__))

static int copy(void *target, const void *source, size_t size, direction way,
                const CUstream *stream) {
    CUdeviceptr to = (uintptr_t)target, from = (uintptr_t)source;
    if (way > INFERRED)
        return PP_CUDART_INVALID_DIRECTION;
    if (size == 0)
        return 0;
    switch (way) {
    case HOST_TO_DEVICE:
        return ISSUE(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync, to, source, size);
    case DEVICE_TO_HOST:
        return ISSUE(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync, target, from, size);
    case DEVICE_TO_DEVICE:
        return ISSUE(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync, to, from, size);
    default:
        return ISSUE(cuMemcpy, cuMemcpyAsync, to, from, size);
    }
}

static int fill(void *target, int value, size_t size, const CUstream *stream) {
    if (size == 0)
        return 0;
    return ISSUE(cuMemsetD8_v2, cuMemsetD8Async, (uintptr_t)target, (unsigned char)value, size);
}

static int copy_rows(char *target, size_t target_pitch, const char *source, size_t source_pitch,
                     size_t width, size_t height, direction way, const CUstream *stream) {
    if (width > target_pitch || width > source_pitch)
        return PP_CUDART_INVALID_PITCH;
    for (size_t row = 0; row < height; row++)
        PP_CUDART_TRY(
            copy(target + row * target_pitch, source + row * source_pitch, width, way, stream));
    return 0;
}

static int fill_rows(char *target, size_t pitch, int value, size_t width, size_t height,
                     const CUstream *stream) {
    if (width > pitch && height > 1)
        return CUDA_ERROR_INVALID_VALUE;
    for (size_t row = 0; row < height; row++)
        PP_CUDART_TRY(fill(target + row * pitch, value, width, stream));
    return 0;
}

static int find_part(const void *symbol, size_t offset, size_t size, char **address) {
    size_t whole;
    PP_CUDART_TRY(pp_cudart_find_variable(symbol, address, &whole));
    if (offset > whole || size > whole - offset)
        return CUDA_ERROR_INVALID_VALUE;
    *address += offset;
    return 0;
}

static int copy_to_symbol(const void *symbol, const void *source, size_t size, size_t offset,
                          direction way, const CUstream *stream) {
    char *target;
    if (way == HOST_TO_HOST || way == DEVICE_TO_HOST || way > INFERRED)
        return PP_CUDART_INVALID_DIRECTION;
    return find_part(symbol, offset, size, &target) ?: copy(target, source, size, INFERRED, stream);
}

static int copy_from_symbol(void *target, const void *symbol, size_t size, size_t offset,
                            direction way, const CUstream *stream) {
    char *source;
    if (way == HOST_TO_HOST || way == HOST_TO_DEVICE || way > INFERRED)
        return PP_CUDART_INVALID_DIRECTION;
    pp_shortfall_note_kernels(); /* it lacks its initial value */
    return find_part(symbol, offset, size, &source) ?: copy(target, source, size, INFERRED, stream);
}

static int copy_between(void *target, int to_device, const void *source, int from_device,
                        size_t size, const CUstream *stream) {
    CUdevice device;
    PP_CUDART_TRY(cuDeviceGet(&device, to_device));
    PP_CUDART_TRY(cuDeviceGet(&device, from_device));
    return copy(target, source, size, DEVICE_TO_DEVICE, stream);
}

#define LIST(...) __VA_ARGS__
#define BOTH_FORMS(name, parameters, function, arguments)                                          \
    FORWARD(name, parameters, function(LIST arguments, NULL))                                      \
    FORWARD(name##Async, (LIST parameters, CUstream stream), function(LIST arguments, STREAM))

BOTH_FORMS(cudaMemcpy, (void *target, const void *source, size_t size, direction way), copy,
           (target, source, size, way))
BOTH_FORMS(cudaMemcpy2D,
           (void *target, size_t target_pitch, const void *source, size_t source_pitch,
            size_t width, size_t height, direction way),
           copy_rows, (target, target_pitch, source, source_pitch, width, height, way))
BOTH_FORMS(cudaMemcpyPeer,
           (void *target, int to_device, const void *source, int from_device, size_t size),
           copy_between, (target, to_device, source, from_device, size))
BOTH_FORMS(cudaMemcpyToSymbol,
           (const void *symbol, const void *source, size_t size, size_t offset, direction way),
           copy_to_symbol, (symbol, source, size, offset, way))
BOTH_FORMS(cudaMemcpyFromSymbol,
           (void *target, const void *symbol, size_t size, size_t offset, direction way),
           copy_from_symbol, (target, symbol, size, offset, way))
BOTH_FORMS(cudaMemset, (void *target, int value, size_t size), fill, (target, value, size))
BOTH_FORMS(cudaMemset2D, (void *target, size_t pitch, int value, size_t width, size_t height),
           fill_rows, (target, pitch, value, width, height))

static int reveal(char **address, const void *symbol) {
    pp_shortfall_note_kernels();
    return pp_cudart_find_variable(symbol, address, &(size_t){0});
}

FORWARD(cudaGetSymbolAddress, (char **address, const void *symbol),
        address ? reveal(address, symbol) : CUDA_ERROR_INVALID_VALUE)
FORWARD(cudaGetSymbolSize, (size_t * size, const void *symbol),
        size ? pp_cudart_find_variable(symbol, &(char *){NULL}, size) : CUDA_ERROR_INVALID_VALUE)
