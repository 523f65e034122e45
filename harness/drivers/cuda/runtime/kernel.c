/* Launching kernels, as the program does it and as nvcc's code for <<<...>>> does. */
#include "drivers/cuda/runtime/runtime.h"

#define FORWARD PP_CUDART_FORWARD

typedef struct dim3 {
    unsigned x, y, z;
} dim3;

/* cudaLaunchConfig_t. An attribute is laid out as the driver's is. */
typedef struct configuration {
    dim3 grid, block;
    size_t shared_bytes;
    CUstream stream;
    CUlaunchAttribute *attributes;
    unsigned attribute_count;
} configuration;

/* cudaFuncAttributes. Early releases of version 12 lack the rest. */
typedef struct function_attributes {
    size_t sizes[3];
    int values[7];
#if PP_CUDART_MAJOR > 12
    int rest[22];
#endif
} function_attributes;

enum {
    MOST_NESTED = 16 /* launches within the arguments of launches */
};

static _Thread_local configuration pushed[MOST_NESTED];
static _Thread_local int depth;

/* Makes `call` with `kernel` as the driver's handle for `function`. */
#define WITH_KERNEL(call)                                                                          \
    ({                                                                                             \
        CUfunction kernel = NULL;                                                                  \
        pp_cudart_find_kernel(function, &kernel) ?: (int)(call);                                   \
    })

/* Anything but 0 skips the launch. */
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, CUstream stream) {
    if (depth == MOST_NESTED)
        return (unsigned)pp_cudart_done(CUDA_ERROR_OUT_OF_MEMORY);
    pushed[depth++] = (configuration){grid, block, shared_bytes, stream, NULL, 0};
    return 0;
}

int __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, CUstream *stream) {
    if (depth == 0)
        return pp_cudart_done(PP_CUDART_MISSING_CONFIGURATION);
    configuration *top = &pushed[--depth];
    *grid = top->grid;
    *block = top->block;
    *shared_bytes = top->shared_bytes;
    *stream = top->stream;
    top->stream = NULL; /* or a stream that the program has lost would still be referred to */
    return 0;
}

static int launch(const configuration *given, const void *function, void **arguments) {
    if (!given)
        return CUDA_ERROR_INVALID_VALUE;
    dim3 grid = given->grid, block = given->block;
    CUlaunchConfig shape = {grid.x,
                            grid.y,
                            grid.z,
                            block.x,
                            block.y,
                            block.z,
                            (unsigned)given->shared_bytes,
                            pp_cudart_stream(given->stream),
                            given->attributes,
                            given->attribute_count};
    int error =
        WITH_KERNEL(shape.numAttrs > 0
                        ? cuLaunchKernelEx(&shape, kernel, arguments, NULL)
                        : cuLaunchKernel(kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                         shape.sharedMemBytes, shape.hStream, arguments, NULL));
    return error == CUDA_ERROR_INVALID_VALUE ? PP_CUDART_INVALID_CONFIGURATION : error;
}

FORWARD(cudaLaunchKernelExC, (const configuration *given, const void *function, void **arguments),
        launch(given, function, arguments))
FORWARD(cudaLaunchKernel,
        (const void *function, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
         CUstream stream),
        launch(&(configuration){grid, block, shared_bytes, stream, NULL, 0}, function, arguments))
PP_CUDART_ALIAS(__cudaLaunchKernel, cudaLaunchKernel);
PP_CUDART_ALIAS(cudaLaunchCooperativeKernel, cudaLaunchKernel);

/* nvcc's code asks once, and keeps the answer whatever it is. So this must not fail. */
int __cudaGetKernel(const void **kernel, const void *function) {
    *kernel = function;
    return 0;
}

FORWARD(cudaGetKernel, (CUfunction * kernel, const void *function),
        kernel ? pp_cudart_find_kernel(function, kernel) : CUDA_ERROR_INVALID_VALUE)
FORWARD(cudaGetFuncBySymbol, (CUfunction * found, const void *function),
        WITH_KERNEL(cuKernelGetFunction(found, (CUkernel)kernel)))

static int describe(function_attributes *all, CUfunction kernel) {
    static const CUfunction_attribute sizes[] = {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                                                 CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES,
                                                 CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES};
    static const CUfunction_attribute values[] = {
        CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        CU_FUNC_ATTRIBUTE_NUM_REGS,
        CU_FUNC_ATTRIBUTE_PTX_VERSION,
        CU_FUNC_ATTRIBUTE_BINARY_VERSION,
        CU_FUNC_ATTRIBUTE_CACHE_MODE_CA,
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT};
    if (!all)
        return CUDA_ERROR_INVALID_VALUE;
    *all = (function_attributes){0};
    for (size_t index = 0; index < sizeof sizes / sizeof *sizes; index++) {
        int size;
        PP_CUDART_TRY(cuFuncGetAttribute(&size, sizes[index], kernel));
        all->sizes[index] = (size_t)size;
    }
    for (size_t index = 0; index < sizeof values / sizeof *values; index++)
        PP_CUDART_TRY(cuFuncGetAttribute(&all->values[index], values[index], kernel));
    return 0;
}

FORWARD(cudaFuncGetAttributes, (function_attributes * all, const void *function),
        WITH_KERNEL(describe(all, kernel)))
FORWARD(cudaFuncSetAttribute, (const void *function, CUfunction_attribute attribute, int value),
        WITH_KERNEL(cuFuncSetAttribute(kernel, attribute, value)))
FORWARD(cudaFuncSetCacheConfig, (const void *function, CUfunc_cache preference),
        WITH_KERNEL(cuFuncSetCacheConfig(kernel, preference)))
FORWARD(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
        (int *blocks, const void *function, int threads, size_t shared_bytes),
        WITH_KERNEL(cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads,
                                                                shared_bytes)))
FORWARD(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
        (int *blocks, const void *function, int threads, size_t shared_bytes, unsigned flags),
        WITH_KERNEL(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, threads,
                                                                         shared_bytes, flags)))

FORWARD(cudaLibraryLoadData,
        (CUlibrary * library, const void *image, CUjit_option *jit_options, void **jit_values,
         unsigned jit_count, CUlibraryOption *options, void **values, unsigned count),
        cuLibraryLoadData(library, image, jit_options, jit_values, jit_count, options, values,
                          count))
FORWARD(cudaLibraryGetKernel, (CUkernel * kernel, CUlibrary library, const char *name),
        cuLibraryGetKernel(kernel, library, name))
FORWARD(cudaLibraryUnload, (CUlibrary library), cuLibraryUnload(library))
