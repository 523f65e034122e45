/* Exports every function of the headers' and of the real driver's. This file gives them all one
 * type, so it cannot include cuda.h. */
#include "drivers/tap/forward.h"

#define PP_CUDA_FUNCTION(function)                                                                 \
    int function(PP_TAP_PARAMETERS) {                                                              \
        static pp_tap_route route = {.name = #function};                                           \
        pp_tap_next_route = &route;                                                                \
        return pp_tap_forward(PP_TAP_ARGUMENTS);                                                   \
    }
#define PP_CUDA_VARIANT(variant, function) PP_CUDA_FUNCTION(variant)

#include "cuda_functions.inc"
#include "cuda_per_thread.inc"
#include "cuda_unlisted.inc"
PP_CUDA_FUNCTION(cuGetProcAddress)
PP_CUDA_FUNCTION(cuGetProcAddress_v2)
