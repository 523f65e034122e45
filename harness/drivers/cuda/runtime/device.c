/* Devices and their primary contexts. Like NVIDIA's runtime, this works in whichever context is
 * current, starts a primary context on first use, and holds each that it has used for good. */
#include "drivers/cuda/runtime/runtime.h"
#include "drivers/model/simulator.h"

#include <stdatomic.h>
#include <sys/param.h>

/* The headers' own version if it is of this major one, or else one that has all that is here. */
enum {
    VERSION = CUDA_VERSION / 1000 == PP_CUDART_MAJOR ? CUDA_VERSION
              : PP_CUDART_MAJOR == 12                ? 12090
                                                     : PP_CUDART_MAJOR * 1000
};

static atomic_bool started;
static _Atomic(CUcontext) held[PP_SIMULATOR_MOST_DEVICES];
static _Thread_local int chosen_device;
static _Thread_local unsigned long long entered; /* the id of the context that it last met */

int pp_cudart_start(void) {
    if (!started)
        PP_CUDART_TRY(cuInit(0));
    started = true;
    return 0;
}

static int current_device(int *device) {
    PP_CUDART_TRY(pp_cudart_start());
    CUresult result = cuCtxGetDevice(device);
    if (result != CUDA_ERROR_INVALID_CONTEXT || !device)
        return result;
    *device = chosen_device;
    return 0;
}

static bool is_active(int device) {
    PP_CUDART_ON_OWN_ACCOUNT();
    unsigned flags;
    int active = false;
    cuDevicePrimaryCtxGetState(device, &flags, &active);
    return active;
}

/* The device's primary context must be active. Returns whether it is `context`. */
static bool hold_if_primary(int device, CUcontext context) {
    PP_CUDART_ON_OWN_ACCOUNT();
    CUcontext primary = held[device];
    if (primary || cuDevicePrimaryCtxRetain(&primary, device) != CUDA_SUCCESS)
        return primary == context;
    if (primary != context || atomic_exchange(&held[device], primary))
        cuDevicePrimaryCtxRelease(device);
    return primary == context;
}

/* The retain that starts it is the caller's, so that it can fail. It also undoes a reset. */
static int start_primary(int device) {
    if (device < 0 || device >= PP_SIMULATOR_MOST_DEVICES)
        return CUDA_ERROR_INVALID_DEVICE;
    if (held[device] && is_active(device))
        return 0;
    CUcontext primary;
    PP_CUDART_TRY(cuDevicePrimaryCtxRetain(&primary, device));
    hold_if_primary(device, primary);
    cuDevicePrimaryCtxRelease(device);
    return 0;
}

static int choose_device(int device) {
    PP_CUDART_TRY(start_primary(device));
    chosen_device = device;
    return cuCtxSetCurrent(held[device]);
}

/* Looks at the current context, which the program may have chosen through the driver. */
static CUresult meet_context(void) {
    PP_CUDART_ON_OWN_ACCOUNT();
    unsigned long long id;
    CUcontext context;
    int device;
    CUresult result = cuCtxGetId(NULL, &id);
    if (result != CUDA_SUCCESS || id == entered)
        return result;
    entered = id;
    if (cuCtxGetCurrent(&context) == CUDA_SUCCESS && cuCtxGetDevice(&device) == CUDA_SUCCESS &&
        device < PP_SIMULATOR_MOST_DEVICES && !held[device] && is_active(device))
        hold_if_primary(device, context);
    pp_cudart_share_managed_variables();
    return CUDA_SUCCESS;
}

int pp_cudart_enter(void) {
    PP_CUDART_TRY(pp_cudart_start());
    CUresult result = meet_context();
    if (result != CUDA_ERROR_INVALID_CONTEXT && result != CUDA_ERROR_CONTEXT_IS_DESTROYED)
        return result;
    int device;
    PP_CUDART_TRY(current_device(&device));
    PP_CUDART_TRY(choose_device(device));
    pp_cudart_share_managed_variables();
    return 0;
}

int cudaGetDeviceCount(int *count) {
    return PP_CUDART_STARTED(cuDeviceGetCount(count));
}

int cudaGetDevice(int *device) {
    return pp_cudart_done(current_device(device));
}

int cudaSetDevice(int device) {
    return PP_CUDART_STARTED(choose_device(device));
}

/* Mapping host memory is always on, and the driver refuses its flag. */
static int set_flags(int device, unsigned flags) {
    return cuDevicePrimaryCtxSetFlags(device, flags & ~(unsigned)CU_CTX_MAP_HOST);
}

int cudaInitDevice(int device, unsigned device_flags, unsigned are_flags_valid) {
    return PP_CUDART_STARTED((are_flags_valid ? set_flags(device, device_flags) : 0)
                                 ?: start_primary(device));
}

int cudaSetDeviceFlags(unsigned flags) {
    int device;
    return pp_cudart_done(current_device(&device) ?: set_flags(device, flags));
}

static int get_flags(unsigned *flags) {
    int device, active;
    PP_CUDART_TRY(current_device(&device));
    PP_CUDART_TRY(cuDevicePrimaryCtxGetState(device, flags, &active));
    *flags |= CU_CTX_MAP_HOST;
    return 0;
}

int cudaGetDeviceFlags(unsigned *flags) {
    return pp_cudart_done(get_flags(flags));
}

/* With another context current, nothing that the program can see is reset. */
static int reset(void) {
    int device;
    CUcontext context;
    PP_CUDART_TRY(current_device(&device));
    PP_CUDART_TRY(cuCtxGetCurrent(&context));
    if (device >= PP_SIMULATOR_MOST_DEVICES || !is_active(device) ||
        (context && !hold_if_primary(device, context)))
        return 0;
    return cuDevicePrimaryCtxReset(device);
}

int cudaDeviceReset(void) {
    return pp_cudart_done(reset());
}
PP_CUDART_ALIAS(cudaThreadExit, cudaDeviceReset);

PP_CUDART_FORWARD(cudaDeviceSynchronize, (void), cuCtxSynchronize())
PP_CUDART_ALIAS(cudaThreadSynchronize, cudaDeviceSynchronize);
PP_CUDART_FORWARD(cudaDeviceGetStreamPriorityRange, (int *lowest, int *highest),
                  cuCtxGetStreamPriorityRange(lowest, highest))
PP_CUDART_FORWARD(cudaDeviceGetLimit, (size_t * value, CUlimit limit), cuCtxGetLimit(value, limit))
PP_CUDART_FORWARD(cudaDeviceSetLimit, (CUlimit limit, size_t value), cuCtxSetLimit(limit, value))
PP_CUDART_FORWARD(cudaDeviceGetCacheConfig, (CUfunc_cache * preference),
                  cuCtxGetCacheConfig(preference))
PP_CUDART_FORWARD(cudaDeviceSetCacheConfig, (CUfunc_cache preference),
                  cuCtxSetCacheConfig(preference))

/* No profiler is listening. */
PP_CUDART_FORWARD(cudaProfilerStart, (void), 0)
PP_CUDART_FORWARD(cudaProfilerStop, (void), 0)

int cudaDeviceGetAttribute(int *value, CUdevice_attribute attribute, int device) {
    return PP_CUDART_STARTED(cuDeviceGetAttribute(value, attribute, device));
}

int cudaDeviceGetPCIBusId(char *text, int size, int device) {
    return PP_CUDART_STARTED(cuDeviceGetPCIBusId(text, size, device));
}

int cudaDeviceCanAccessPeer(int *can, int device, int peer) {
    return PP_CUDART_STARTED(cuDeviceCanAccessPeer(can, device, peer));
}

int cudaDriverGetVersion(int *version) {
    return pp_cudart_done(cuDriverGetVersion(version));
}

int cudaRuntimeGetVersion(int *version) {
    if (!version)
        return pp_cudart_done(CUDA_ERROR_INVALID_VALUE);
    *version = VERSION;
    return 0;
}

int cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                     unsigned long long flags,
                                     CUdriverProcAddressQueryResult *status) {
    if (flags == CU_GET_PROC_ADDRESS_DEFAULT && pp_cudart_default_is_per_thread)
        flags = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    /* A program from a later toolkit would meet a later driver, which has these forms too. */
    int known = (int)MIN(version, (unsigned)CUDA_VERSION);
    return PP_CUDART_STARTED(cuGetProcAddress(name, function, known, flags, status));
}

int cudaGetDriverEntryPoint(const char *name, void **function, unsigned long long flags,
                            CUdriverProcAddressQueryResult *status) {
    return cudaGetDriverEntryPointByVersion(name, function, VERSION, flags, status);
}
