/* Every function that cuda.h declares is exported. Those that no other file defines say so. This
 * file gives them all one type, so it cannot include cuda.h. */
#include "drivers/cuda/simulated/default_stream.h"
#include "drivers/model/call.h"
#include "drivers/tap/forward.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* The values of CUresult, CUdriverProcAddressQueryResult and CUdriverProcAddress_flags that are
 * needed here. */
enum {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    NOT_FOUND = 500,
    NOT_SUPPORTED = 801,
    SYMBOL_NOT_FOUND = 1,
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
    void *function;
} functions[] = {
    {"cuGetProcAddress", (void *)cuGetProcAddress},
    {"cuGetProcAddress_v2", (void *)cuGetProcAddress_v2},
#define PP_CUDA_FUNCTION(name) {#name, (void *)(name)},
#include "cuda_functions.inc"
};

static const struct {
    void *plain, *per_thread;
} variants[] = {
#define PP_CUDA_VARIANT(variant, name) {(void *)(name), (void *)(variant)},
#include "cuda_per_thread.inc"
};

/* The simulated functions whose signatures changed after CUDA 11.3, when cuGetProcAddress came,
 * newest first. Any other name means its _v2 where there is one. */
static const struct {
    const char *name;
    int since;
    const char *suffix;
} versions[] = {
    {"cuCtxCreate", 12050, "_v4"},      {"cuCtxCreate", 11040, "_v3"},
    {"cuCtxGetDevice", 13000, "_v2"},   {"cuCtxGetDevice", 0, ""},
    {"cuCtxSynchronize", 13000, "_v2"}, {"cuCtxSynchronize", 0, ""},
    {"cuGetProcAddress", 12000, "_v2"}, {"cuGetProcAddress", 0, ""},
    {"cuStreamGetCtx", 12050, "_v2"},   {"cuStreamGetCtx", 0, ""},
};

static void *find(const char *symbol, const char *suffix) {
    char name[128];
    snprintf(name, sizeof name, "%s%s", symbol, suffix);
    for (size_t index = 0; index < sizeof functions / sizeof *functions; index++)
        if (strcmp(functions[index].name, name) == 0)
            return functions[index].function;
    return NULL;
}

static void *find_version(const char *symbol, int version) {
    for (size_t index = 0; index < sizeof versions / sizeof *versions; index++)
        if (strcmp(versions[index].name, symbol) == 0 && version >= versions[index].since)
            return find(symbol, versions[index].suffix);
    void *function = find(symbol, "_v2");
    return function ? function : find(symbol, "");
}

int cuGetProcAddress_v2(const char *symbol, void **function, int version, uint64_t flags,
                        int *status) {
    if (!symbol || !function)
        return INVALID_VALUE;
    *function = strchr(symbol, '_') ? NULL : find_version(symbol, version);
    for (size_t index = 0; index < sizeof variants / sizeof *variants; index++)
        if (flags & PER_THREAD_DEFAULT_STREAM && variants[index].plain == *function)
            *function = variants[index].per_thread;
    if (status)
        *status = *function ? SUCCESS : SYMBOL_NOT_FOUND;
    return SUCCESS;
}

int cuGetProcAddress(const char *symbol, void **function, int version, uint64_t flags) {
    int result = cuGetProcAddress_v2(symbol, function, version, flags, NULL);
    return result == SUCCESS && !*function ? NOT_FOUND : result;
}
