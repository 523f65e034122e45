/* Every function that cuda.h declares is exported. Those that no other file defines say so. This
 * file gives them all one type, so it cannot include cuda.h. */
#include "drivers/cuda/simulated/default_stream.h"
#include "drivers/model/call.h"
#include "drivers/tap/forward.h"

#include <stdint.h>
#include <string.h>

/* The values of CUresult, CUdriverProcAddressQueryResult and CUdriverProcAddress_flags that are
 * needed here. */
enum {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    NOT_FOUND = 500,
    NOT_SUPPORTED = 801,
    SYMBOL_NOT_FOUND = 1,
    VERSION_NOT_SUFFICIENT = 2,
    LEGACY_STREAM = 1,
    PER_THREAD_DEFAULT_STREAM = 2
};

#define PP_CUDA_FUNCTION(name)                                                                     \
    __attribute__((weak)) int name(void) {                                                         \
        static _Atomic bool said;                                                                  \
        pp_sim_refuse(&said, #name, "is not simulated, and answered CUDA_ERROR_NOT_SUPPORTED");    \
        return NOT_SUPPORTED;                                                                      \
    }
#include "cuda_functions.inc"
#undef PP_CUDA_FUNCTION

#define PP_CUDA_VARIANT(variant, name)                                                             \
    int variant(PP_TAP_PARAMETERS) {                                                               \
        pp_tap_function volatile plain = (pp_tap_function)(void (*)(void))(name);                  \
        pp_cuda_default_is_per_thread = true;                                                      \
        int result = plain(PP_TAP_ARGUMENTS);                                                      \
        pp_cuda_default_is_per_thread = false;                                                     \
        return result;                                                                             \
    }
#include "cuda_per_thread.inc"
#undef PP_CUDA_VARIANT

int cuGetProcAddress(const char *symbol, void **function, int version, uint64_t flags);
int cuGetProcAddress_v2(const char *symbol, void **function, int version, uint64_t flags,
                        int *status);

static const struct {
    const char *name;
    uint32_t since;
    bool is_per_thread;
    void *function;
} forms[] = {
#define PP_CUDA_VERSION(name, since, is_per_thread, symbol)                                        \
    {#name, since, is_per_thread, (void *)(symbol)},
#include "cuda_versions.inc"
};

/* Finds the newest form that `version` has, among the plain or the per-thread ones. */
static int find(const char *name, uint32_t version, bool per_thread, void **function) {
    int status = SYMBOL_NOT_FOUND;
    *function = NULL;
    for (size_t index = 0; index < sizeof forms / sizeof *forms; index++) {
        if (forms[index].is_per_thread != per_thread || strcmp(forms[index].name, name) != 0)
            continue;
        status = VERSION_NOT_SUFFICIENT;
        if (forms[index].since <= version)
            *function = forms[index].function;
    }
    return *function ? SUCCESS : status;
}

int cuGetProcAddress_v2(const char *symbol, void **function, int version, uint64_t flags,
                        int *status) {
    int newest = 0;
    int (*volatile get_version)(int *) = (int (*)(int *))(void (*)(void))cuDriverGetVersion;
    get_version(&newest);
    if (!symbol || !function || version > newest ||
        flags > (LEGACY_STREAM | PER_THREAD_DEFAULT_STREAM))
        return INVALID_VALUE;
    int found = SYMBOL_NOT_FOUND;
    if (flags & PER_THREAD_DEFAULT_STREAM)
        found = find(symbol, (uint32_t)version, true, function);
    if (found == SYMBOL_NOT_FOUND)
        found = find(symbol, (uint32_t)version, false, function);
    if (status)
        *status = found;
    return SUCCESS;
}

int cuGetProcAddress(const char *symbol, void **function, int version, uint64_t flags) {
    void *found = NULL;
    int result =
        function ? cuGetProcAddress_v2(symbol, &found, version, flags, NULL) : INVALID_VALUE;
    if (found)
        *function = found;
    return result == SUCCESS && !found ? NOT_FOUND : result;
}
