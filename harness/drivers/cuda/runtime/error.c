#include "drivers/cuda/runtime/runtime.h"

static const char unknown[] = "unrecognized error code";

static const struct {
    int number;
    const char *name;
} errors[] = {
#define PP_CUDART_ERROR(name, number) {number, #name},
#include "cudart_errors.inc"
};

static _Thread_local int last;

int pp_cudart_done(int error) {
    if (error != CUDA_SUCCESS && error != CUDA_ERROR_NOT_READY)
        last = error;
    return error;
}

int cudaPeekAtLastError(void) {
    return last;
}

int cudaGetLastError(void) {
    int error = last;
    last = CUDA_SUCCESS;
    return error;
}

const char *cudaGetErrorName(int error) {
    for (size_t index = 0; index < sizeof errors / sizeof *errors; index++)
        if (errors[index].number == error)
            return errors[index].name;
    return unknown;
}

const char *cudaGetErrorString(int error) {
    const char *text = NULL;
    return cuGetErrorString((CUresult)error, &text) == CUDA_SUCCESS ? text
                                                                    : cudaGetErrorName(error);
}
