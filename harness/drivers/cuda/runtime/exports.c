/* Every function of the runtime's is exported. Those that no other file defines say so. */
#include "drivers/cuda/runtime/default_stream.h"
#include "drivers/model/call.h"
#include "drivers/tap/forward.h"

enum {
    NOT_SUPPORTED = 801
};

_Thread_local bool pp_cudart_default_is_per_thread;

#define PP_CUDART_FUNCTION(name)                                                                   \
    __attribute__((weak)) int name(void) {                                                         \
        static _Atomic bool said;                                                                  \
        pp_sim_refuse(&said, #name, "is not simulated, and answered cudaErrorNotSupported");       \
        return pp_cudart_done(NOT_SUPPORTED);                                                      \
    }
#include "cudart_functions.inc"

#define PP_CUDART_VARIANT(variant, name)                                                           \
    int variant(PP_TAP_PARAMETERS) {                                                               \
        pp_tap_function volatile plain = (pp_tap_function)(void (*)(void))(name);                  \
        pp_cudart_default_is_per_thread = true;                                                    \
        int error = plain(PP_TAP_ARGUMENTS);                                                       \
        pp_cudart_default_is_per_thread = false;                                                   \
        return error;                                                                              \
    }
#include "cudart_per_thread.inc"
