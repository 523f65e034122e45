#include "drivers/descriptor.h"

#ifdef PP_HAVE_CUDA
#include "drivers/cuda/cuda_api.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __aarch64__
#define CACHE_ENTRY "\t" PP_CUDA_LIBRARY " (libc6,AArch64"
#else
#define CACHE_ENTRY "\t" PP_CUDA_LIBRARY " (libc6,x86-64"
#endif

static bool find_in_library_path(const char *tap, char found[PATH_MAX]) {
    for (const char *rest = getenv("LD_LIBRARY_PATH"); rest && *rest; rest += *rest == ':') {
        int length = (int)strcspn(rest, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/" PP_CUDA_LIBRARY, length, rest);
        if (length > 0 && strcmp(path, tap) != 0 && realpath(path, found))
            return true;
        rest += length;
    }
    return false;
}

static bool find_in_loader_cache(char found[PATH_MAX]) {
    FILE *listing = popen("/sbin/ldconfig -p 2>/dev/null", "re");
    if (!listing)
        return false;
    bool is_found = false;
    for (char line[PATH_MAX]; fgets(line, sizeof line, listing);) {
        line[strcspn(line, "\n")] = '\0';
        const char *path = strchr(line, '/');
        if (!is_found && path && strncmp(line, CACHE_ENTRY, strlen(CACHE_ENTRY)) == 0)
            is_found = realpath(path, found);
    }
    pclose(listing);
    return is_found;
}

/* The tap takes the real library's name, so it needs its path: where the dynamic loader would have
 * found it, or nothing. */
static bool choose(const char *library, bool system) {
    if (!system)
        return true;
    char real[PATH_MAX];
    bool is_found = find_in_library_path(library, real) || find_in_loader_cache(real);
    return setenv(PP_TAPPED_CUDA, is_found ? real : "", 1) == 0;
}

/* Otherwise each case would fail in its turn, and blame the backend. */
static void try_device(pp_driver_description *description, int device) {
    int mode = CU_COMPUTEMODE_DEFAULT;
    PP_CUDA(cuDeviceGetAttribute, &mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, device);
    if (mode == CU_COMPUTEMODE_EXCLUSIVE_PROCESS) {
        description->exclusive = true;
        pp_driver_say(description, " in exclusive mode");
    }
    CUcontext primary;
    CUresult result = PP_CUDA(cuDevicePrimaryCtxRetain, &primary, device);
    if (result == CUDA_SUCCESS) {
        PP_CUDA(cuDevicePrimaryCtxRelease, device);
    } else if (result != CUDA_ERROR_NOT_SUPPORTED) {
        description->refuses = true;
        pp_driver_say(description, " (no context: %s)", pp_cuda_result_name(result));
    }
}

static void describe(pp_driver_description *description, const char *library) {
    const char *missing = pp_cuda_load();
    if (missing) {
        pp_driver_say(description, "%s", missing);
        return;
    }
    int version = 0;
    PP_CUDA(cuDriverGetVersion, &version);
    pp_driver_say(description, "CUDA %d.%d (%s)", version / 1000, version % 1000 / 10, library);
    CUresult result = PP_CUDA(cuInit, 0);
    if (result == CUDA_SUCCESS)
        result = PP_CUDA(cuDeviceGetCount, &description->devices);
    if (description->devices == 0)
        pp_driver_say(description, " has no device: %s", pp_cuda_result_name(result));
    for (int device = 0; device < description->devices; device++) {
        char name[128] = "";
        PP_CUDA(cuDeviceGetName, name, sizeof name, device);
        pp_driver_say(description, "%s %s", device == 0 ? ":" : ",", name);
        try_device(description, device);
    }
}

static const char *const function_names[] = {
#define PP_CUDA_FUNCTION(name) #name,
#include "cuda_functions.inc"
    NULL};
#endif

static const char ptx[] = ".version 7.0\n"
                          ".target sm_50\n"
                          ".address_size 64\n"
                          ".visible .entry nop() { ret; }\n";

const pp_driver_api pp_cuda_api = {
    .name = "cuda",
    .capability = "api.cuda",
    .stream_pool = {.capability = "stream_pool.cuda"},
    .event_pool = {"event_pool.cuda",
                   {.kernel_image = ptx, .kernel_size = sizeof ptx, .kernel_name = "nop"}},
#ifdef PP_HAVE_CUDA
    .simulator = PP_CUDA_LIBRARY,
    .tap = PP_CUDA_LIBRARY,
    .stand_ins = (const char *const[]){PP_CUDA_LIBRARY, "libcudart.so.13", "libcudart.so.12", NULL},
    .tapped = PP_TAPPED_CUDA,
    .choose = choose,
    .describe = describe,
    .function_names = function_names,
#else
    .unbuilt = "Poolproof was built without the CUDA Toolkit's headers",
#endif
};
