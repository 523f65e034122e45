/* The CUDA runtime on the driver's public functions. NVIDIA's own cannot use the simulator, since
 * it needs private tables of the real driver's.
 *
 * The two APIs give their handles, flags, attributes and errors the same values. So this needs only
 * cuda.h, and either toolkit's serves for both major versions; what a program passes in a struct of
 * the runtime's is laid out here. What the runtime keeps for itself it makes as the harness, so
 * that it is neither counted against the program nor made to fail. */
#ifndef POOLPROOF_DRIVERS_CUDA_RUNTIME_RUNTIME_H
#define POOLPROOF_DRIVERS_CUDA_RUNTIME_RUNTIME_H

#include "drivers/cuda/runtime/default_stream.h"
#include "probe/owner.h"

#include <cuda.h>
#include <stddef.h>

/* The errors that the driver has no name for. */
enum {
    PP_CUDART_INVALID_CONFIGURATION = 9,
    PP_CUDART_INVALID_PITCH = 12,
    PP_CUDART_INVALID_SYMBOL = 13,
    PP_CUDART_INVALID_DIRECTION = 21,
    PP_CUDART_MISSING_CONFIGURATION = 52,
    PP_CUDART_INVALID_FUNCTION = 98
};

/* Starts the driver. Each of these returns an error, or 0. */
int pp_cudart_start(void);

/* Gives the thread a context: the one that is current, or else its device's primary one. */
int pp_cudart_enter(void);

/* Each makes a call, and keeps its error as the last. */
#define PP_CUDART_STARTED(call) pp_cudart_done(pp_cudart_start() ?: (int)(call))
#define PP_CUDART_IN_CONTEXT(call) pp_cudart_done(pp_cudart_enter() ?: (int)(call))

/* Defines a function that is one call in the thread's context. */
#define PP_CUDART_FORWARD(name, parameters, call)                                                  \
    int name parameters {                                                                          \
        return PP_CUDART_IN_CONTEXT(call);                                                         \
    }

#define PP_CUDART_ALIAS(name, function)                                                            \
    extern __typeof__(function)(name) __attribute__((alias(#function)))

#define PP_CUDART_TRY(call)                                                                        \
    do {                                                                                           \
        int error_ = (int)(call);                                                                  \
        if (error_ != 0)                                                                           \
            return error_;                                                                         \
    } while (0)

static inline void pp_cudart_give_back(const pp_owner *caller) {
    pp_owner_swap(*caller);
}

/* Works for the harness until the enclosing function returns. */
#define PP_CUDART_ON_OWN_ACCOUNT()                                                                 \
    __attribute__((cleanup(pp_cudart_give_back), unused)) pp_owner caller_ =                       \
        pp_owner_swap(PP_OWNER_HARNESS)

static inline CUstream pp_cudart_stream(CUstream stream) {
    return !stream && pp_cudart_default_is_per_thread ? CU_STREAM_PER_THREAD : stream;
}

/* Finds the kernel that a host function stands for. Anything else is taken to be a CUkernel. */
int pp_cudart_find_kernel(const void *function, CUfunction *kernel);

/* Makes the managed variables known to the driver, which forgets them when a context ends. */
void pp_cudart_share_managed_variables(void);

/* Finds the current context's copy of a variable in device memory. */
int pp_cudart_find_variable(const void *symbol, char **address, size_t *size);

#endif
