/* The CUDA driver as the harness calls it, found by name at run time as a backend would find it. */
#ifndef POOLPROOF_DRIVERS_CUDA_CUDA_API_H
#define POOLPROOF_DRIVERS_CUDA_CUDA_API_H

#include <cuda.h>

#define PP_CUDA_LIBRARY "libcuda.so.1"
#define PP_TAPPED_CUDA "POOLPROOF_TAPPED_CUDA"

/* Loads the driver, once, without starting it. Returns null, or why it cannot be used. */
const char *pp_cuda_load(void);

/* Returns null if the loaded driver lacks the function. Thread-safe. */
void *pp_cuda_symbol(const char *name);

/* Returns the name of a result, such as "CUDA_ERROR_NOT_READY". */
const char *pp_cuda_result_name(CUresult result);

#define PP_CUDA_NAME(function) #function

/* Calls a function in the version that cuda.h maps its name to: PP_CUDA(cuInit, 0). */
#define PP_CUDA(function, ...)                                                                     \
    ({                                                                                             \
        static _Atomic(__typeof__(function) *) known_;                                             \
        __typeof__(function) *function_ = known_;                                                  \
        if (!function_)                                                                            \
            known_ = function_ = pp_cuda_symbol(PP_CUDA_NAME(function));                           \
        function_ ? function_(__VA_ARGS__) : CUDA_ERROR_NOT_SUPPORTED;                             \
    })

#endif
