/* Each function takes the API's own arguments, less results. */
#include "drivers/cuda/cuda_functions.h"

#define POINTER(index) ((void *)arguments[index])
#define INTEGER(index) ((int)arguments[index])

#define FUNCTIONS(X)                                                                               \
    X(cuDevicePrimaryCtxRetain, "Hd", POINTER(0), INTEGER(1))                                      \
    X(cuDevicePrimaryCtxRelease, "d", INTEGER(0))                                                  \
    X(cuDevicePrimaryCtxReset, "d", INTEGER(0))                                                    \
    X(cuDevicePrimaryCtxGetState, "dII", INTEGER(0), POINTER(1), POINTER(2))                       \
    X(cuCtxDestroy, "i", POINTER(0))                                                               \
    X(cuCtxPushCurrent, "i", POINTER(0))                                                           \
    X(cuCtxPopCurrent, "H", POINTER(0))                                                            \
    X(cuCtxSetCurrent, "i", POINTER(0))                                                            \
    X(cuCtxGetCurrent, "H", POINTER(0))                                                            \
    X(cuCtxGetId, "iH", POINTER(0), POINTER(1))                                                    \
    X(cuStreamCreateWithPriority, "Hii", POINTER(0), INTEGER(1), INTEGER(2))                       \
    X(cuStreamDestroy, "i", POINTER(0))                                                            \
    X(cuStreamGetCtx, "iH", POINTER(0), POINTER(1))                                                \
    X(cuStreamGetFlags, "iI", POINTER(0), POINTER(1))                                              \
    X(cuStreamGetId, "iH", POINTER(0), POINTER(1))                                                 \
    X(cuStreamGetPriority, "iI", POINTER(0), POINTER(1))                                           \
    X(cuStreamQuery, "i", POINTER(0))                                                              \
    X(cuStreamSynchronize, "i", POINTER(0))                                                        \
    X(cuStreamWaitEvent, "iii", POINTER(0), POINTER(1), INTEGER(2))                                \
    X(cuEventCreate, "Hi", POINTER(0), INTEGER(1))                                                 \
    X(cuEventDestroy, "i", POINTER(0))                                                             \
    X(cuEventRecord, "ii", POINTER(0), POINTER(1))                                                 \
    X(cuEventQuery, "i", POINTER(0))                                                               \
    X(cuEventSynchronize, "i", POINTER(0))                                                         \
    X(cuCtxSynchronize, "", )                                                                      \
    X(cuMemAlloc, "Hi", POINTER(0), arguments[1])                                                  \
    X(cuMemFree, "i", arguments[0])                                                                \
    X(cuMemAllocAsync, "Hii", POINTER(0), arguments[1], POINTER(2))                                \
    X(cuMemFreeAsync, "ii", arguments[0], POINTER(1))                                              \
    X(cuMemsetD8Async, "iiii", arguments[0], (unsigned char)arguments[1], arguments[2],            \
      POINTER(3))                                                                                  \
    X(cuStreamBeginCapture, "ii", POINTER(0), INTEGER(1))                                          \
    X(cuStreamEndCapture, "iH", POINTER(0), POINTER(1))                                            \
    X(cuStreamIsCapturing, "iI", POINTER(0), POINTER(1))                                           \
    X(cuGraphDestroy, "i", POINTER(0))                                                             \
    GREEN_FUNCTIONS(X)

#if CUDA_VERSION >= 12050
#define GREEN_FUNCTIONS(X)                                                                         \
    X(cuCtxFromGreenCtx, "Hi", POINTER(0), POINTER(1))                                             \
    X(cuGreenCtxStreamCreate, "Hiii", POINTER(0), POINTER(1), INTEGER(2), INTEGER(3))
#else
#define GREEN_FUNCTIONS(X)
#endif

#define DEFINE(name, signature, ...)                                                               \
    static int call_##name(const uintptr_t *arguments) {                                           \
        (void)arguments;                                                                           \
        return PP_CUDA(name, __VA_ARGS__);                                                         \
    }
FUNCTIONS(DEFINE)

/* These two are called in their versions of CUDA 12.0, which every later driver keeps. */
static int call_create_context(const uintptr_t *arguments) {
    CUresult (*create)(CUcontext *, unsigned, CUdevice) = pp_cuda_symbol("cuCtxCreate_v2");
    return create(POINTER(0), INTEGER(1), INTEGER(2));
}

static int call_elapsed_time(const uintptr_t *arguments) {
    CUresult (*measure)(float *, CUevent, CUevent) = pp_cuda_symbol("cuEventElapsedTime");
    return measure(POINTER(0), POINTER(1), POINTER(2));
}

#define LIST(name, signature, ...) {#name, signature, call_##name},
const pp_driver_function pp_cuda_functions[] = {{"cuCtxCreate", "Hid", call_create_context},
                                                {"cuEventElapsedTime", "Fii", call_elapsed_time},
                                                FUNCTIONS(LIST){NULL, NULL, NULL}};
