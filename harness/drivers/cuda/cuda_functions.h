/* The functions that driver:call reaches. */
#ifndef POOLPROOF_DRIVERS_CUDA_CUDA_FUNCTIONS_H
#define POOLPROOF_DRIVERS_CUDA_CUDA_FUNCTIONS_H

#include "drivers/cuda/cuda_api.h"
#include "drivers/lua/face.h"

extern const pp_driver_function pp_cuda_functions[];

#endif
