#include "device/cuda_library.h"

#include <dlfcn.h>
#include <pthread.h>

pp_cuda_library pp_cuda;
static bool complete;

/* Never closed: the driver starts threads and registers exit handlers of its own. */
static void load(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return;
    complete = true;
#define RESOLVE(name, symbol)                                                                      \
    pp_cuda.name = dlsym(library, symbol);                                                         \
    complete = complete && pp_cuda.name;
    PP_CUDA_FUNCTIONS(RESOLVE)
#undef RESOLVE
    pp_cuda.cuCtxFromGreenCtx = dlsym(library, "cuCtxFromGreenCtx");
    pp_cuda.cuGreenCtxStreamCreate = dlsym(library, "cuGreenCtxStreamCreate");
}

bool pp_cuda_library_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return complete;
}
