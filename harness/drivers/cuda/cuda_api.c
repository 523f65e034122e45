#include "drivers/cuda/cuda_api.h"

#include "drivers/choice.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *library;

/* A backend may open a library that needs the runtime only once it comes to use a device. */
static void map_runtime(const char *path, void *unused) {
    (void)unused;
    dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
}

const char *pp_cuda_load(void) {
    static char error[400];
    const char *tapped = getenv(PP_TAPPED_CUDA);
    if (tapped && !*tapped)
        return "no libcuda.so.1 in LD_LIBRARY_PATH or the dynamic loader's cache";
    if (!library) {
        pp_driver_each_stand_in(map_runtime, NULL);
        library = dlopen(PP_CUDA_LIBRARY, RTLD_NOW);
    }
    if (library)
        return NULL;
    snprintf(error, sizeof error, "%s", dlerror());
    return error;
}

void *pp_cuda_symbol(const char *name) {
    return dlsym(library, name);
}

const char *pp_cuda_result_name(CUresult result) {
    const char *name = NULL;
    return PP_CUDA(cuGetErrorName, result, &name) == CUDA_SUCCESS ? name : "CUDA_ERROR_UNKNOWN";
}
