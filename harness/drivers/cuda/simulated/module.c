/* Modules, libraries and their kernels. Any image has any kernel, which needs next to
 * nothing. A library's kernel is a function too, in every context. */
#include "drivers/cuda/simulated/face.h"
#include "drivers/cuda/simulated/fat_binary.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    DEVICE_ARCHITECTURE = 90
};

/* A module or a library. */
typedef struct code {
    pp_sim_object object;
    int architecture;
} code;

typedef struct kernel {
    pp_sim_object object;
    int dynamic_shared_bytes; /* at most */
    char name[];
} kernel;

static const pp_sim_object *load(pp_sim_kind kind, const void *image, pp_sim_object *parent) {
    code *loaded = pp_sim_create(kind, sizeof *loaded, parent);
    if (!loaded)
        return NULL;
    loaded->architecture = pp_cuda_image_architecture(image, DEVICE_ARCHITECTURE);
    return &loaded->object;
}

static CUresult load_module(CUmodule *handle, const void *image) {
    PP_CUDA_REQUIRE(handle && image);
    pp_cuda_context *context;
    PP_CUDA_TRY(pp_cuda_context_get(NULL, &context));
    const pp_sim_object *module = load(PP_SIM_MODULE, image, &pp_cuda_family(context)->object);
    if (!module)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *handle = (CUmodule)module->handle;
    return CUDA_SUCCESS;
}

static CUresult require_file(const char *path) {
    PP_CUDA_REQUIRE(path);
    return access(path, R_OK) == 0 ? CUDA_SUCCESS : CUDA_ERROR_FILE_NOT_FOUND;
}

CUresult cuModuleLoad(CUmodule *handle, const char *path) {
    PP_CUDA_CALL();
    PP_CUDA_TRY(require_file(path));
    return load_module(handle, path);
}

CUresult cuModuleLoadData(CUmodule *handle, const void *image) {
    PP_CUDA_CALL();
    return load_module(handle, image);
}

CUresult cuModuleLoadFatBinary(CUmodule *handle, const void *image) {
    PP_CUDA_CALL();
    return load_module(handle, image);
}

CUresult cuModuleLoadDataEx(CUmodule *handle, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
    (void)count, (void)options, (void)values;
    return cuModuleLoadData(handle, image);
}

CUresult cuModuleUnload(CUmodule handle) {
    PP_CUDA_CALL();
    pp_sim_object *module = pp_sim_get(PP_SIM_MODULE, handle);
    PP_CUDA_TRY(pp_cuda_unsafe_call());
    return pp_cuda_result(pp_sim_destroy(module));
}

CUresult cuLibraryLoadData(CUlibrary *handle, const void *image, CUjit_option *jit_options,
                           void **jit_values, unsigned jit_count, CUlibraryOption *options,
                           void **values, unsigned count) {
    PP_CUDA_CALL();
    (void)jit_options, (void)jit_values, (void)jit_count, (void)options, (void)values, (void)count;
    PP_CUDA_REQUIRE(handle && image);
    const pp_sim_object *library = load(PP_SIM_LIBRARY, image, NULL);
    if (!library)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *handle = (CUlibrary)library->handle;
    return CUDA_SUCCESS;
}

CUresult cuLibraryLoadFromFile(CUlibrary *handle, const char *path, CUjit_option *jit_options,
                               void **jit_values, unsigned jit_count, CUlibraryOption *options,
                               void **values, unsigned count) {
    PP_CUDA_TRY(require_file(path));
    return cuLibraryLoadData(handle, path, jit_options, jit_values, jit_count, options, values,
                             count);
}

CUresult cuLibraryUnload(CUlibrary handle) {
    PP_CUDA_CALL();
    return pp_cuda_result(pp_sim_destroy(pp_sim_get(PP_SIM_LIBRARY, handle)));
}

static uintptr_t kernel_named(pp_sim_object *parent, const char *name) {
    pp_sim_object *child;
    TAILQ_FOREACH(child, &parent->children, siblings) {
        if (strcmp(((kernel *)child)->name, name) == 0)
            return child->handle;
    }
    size_t size = strlen(name) + 1;
    kernel *made = pp_sim_create_implicit(PP_SIM_KERNEL, sizeof *made + size, parent);
    made->dynamic_shared_bytes = PP_CUDA_SHARED_BYTES;
    memcpy(made->name, name, size);
    return made->object.handle;
}

CUresult cuModuleGetFunction(CUfunction *handle, CUmodule module, const char *name) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(handle && name);
    *handle = (CUfunction)kernel_named(pp_sim_get(PP_SIM_MODULE, module), name);
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel *handle, CUlibrary library, const char *name) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(handle && name);
    *handle = (CUkernel)kernel_named(pp_sim_get(PP_SIM_LIBRARY, library), name);
    return CUDA_SUCCESS;
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel handle) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(function);
    pp_sim_get(PP_SIM_KERNEL, handle);
    *function = (CUfunction)handle;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction handle) {
    static const int values[CU_FUNC_ATTRIBUTE_MAX] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = PP_CUDA_BLOCK_THREADS,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = 32,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = DEVICE_ARCHITECTURE,
        [CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = CU_SHAREDMEM_CARVEOUT_DEFAULT,
    };
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(value && attribute < CU_FUNC_ATTRIBUTE_MAX);
    const kernel *found = pp_sim_get(PP_SIM_KERNEL, handle);
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        *value = found->dynamic_shared_bytes;
    else if (attribute == CU_FUNC_ATTRIBUTE_PTX_VERSION)
        *value = ((const code *)found->object.parent)->architecture;
    else
        *value = values[attribute];
    return CUDA_SUCCESS;
}

CUresult cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel handle,
                              CUdevice device) {
    (void)device;
    return cuFuncGetAttribute(value, attribute, (CUfunction)handle);
}

/* The other attributes are hints. */
CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
    PP_CUDA_CALL();
    kernel *found = pp_sim_get(PP_SIM_KERNEL, handle);
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        found->dynamic_shared_bytes = value;
    return CUDA_SUCCESS;
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel handle,
                              CUdevice device) {
    (void)device;
    return cuFuncSetAttribute((CUfunction)handle, attribute, value);
}

CUresult cuFuncSetCacheConfig(CUfunction handle, CUfunc_cache preference) {
    PP_CUDA_CALL();
    (void)preference;
    pp_sim_get(PP_SIM_KERNEL, handle);
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction handle, int threads,
                                                     size_t shared_bytes) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(blocks && threads > 0);
    pp_sim_get(PP_SIM_KERNEL, handle);
    size_t by_memory = PP_CUDA_MULTIPROCESSOR_SHARED_BYTES / MAX(shared_bytes, 1);
    int by_threads = threads > PP_CUDA_BLOCK_THREADS ? 0 : PP_CUDA_MULTIPROCESSOR_THREADS / threads;
    *blocks = MIN(by_threads, (int)MIN(by_memory, (size_t)PP_CUDA_MULTIPROCESSOR_BLOCKS));
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, CUfunction handle,
                                                              int threads, size_t shared_bytes,
                                                              unsigned flags) {
    (void)flags;
    return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, handle, threads, shared_bytes);
}
