/* A libcuda.so.1 that is as hard to live with as a real one may be. It has one device, in exclusive
 * mode, on which a context takes 150 ms to make. It does not survive a fork, and no wait for the
 * device ends while any host function is unfinished. All else is the simulator, which it links.
 *
 * STRICT_DEVICE names a file that stands for the device. It gets a line for each context made. */
#include "drivers/model/simulator.h"

#include <cuda.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <threads.h>
#include <unistd.h>

#define TEXT(name) #name
#define SIMULATED(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, TEXT(name)))

static _Atomic pid_t started_in;
static atomic_int host_functions;

CUresult cuInit(unsigned flags) {
    pid_t earlier = 0;
    if (!atomic_compare_exchange_strong(&started_in, &earlier, getpid()) && earlier != getpid())
        return CUDA_ERROR_NOT_INITIALIZED;
    pp_simulator_refit(PP_TRAIT_DEVICES, 1);
    return SIMULATED(cuInit)(flags);
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    CUresult result = SIMULATED(cuDeviceGetAttribute)(value, attribute, device);
    if (result == CUDA_SUCCESS && attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_MODE)
        *value = CU_COMPUTEMODE_EXCLUSIVE_PROCESS;
    return result;
}

static int device_file;

static void open_device(void) {
    device_file = open(getenv("STRICT_DEVICE") ?: "", O_WRONLY | O_APPEND | O_CREAT, 0666);
}

static CUresult pay_for_context(void) {
    static once_flag once = ONCE_FLAG_INIT;
    call_once(&once, open_device);
    if (started_in != getpid())
        return CUDA_ERROR_NOT_INITIALIZED;
    if (flock(device_file, LOCK_EX | LOCK_NB) != 0)
        return CUDA_ERROR_DEVICE_UNAVAILABLE;
    dprintf(device_file, "%d\n", getpid());
    usleep(150 * 1000);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    int active = 1;
    SIMULATED(cuDevicePrimaryCtxGetState)(device, &(unsigned){0}, &active);
    CUresult result = active ? CUDA_SUCCESS : pay_for_context();
    return result == CUDA_SUCCESS ? SIMULATED(cuDevicePrimaryCtxRetain)(context, device) : result;
}

/* The form that the harness calls. */
CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device);

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device) {
    CUresult result = pay_for_context();
    return result == CUDA_SUCCESS ? SIMULATED(cuCtxCreate_v2)(context, flags, device) : result;
}

static void note_finished(void *unused) {
    (void)unused;
    host_functions--;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *argument) {
    CUresult result = SIMULATED(cuLaunchHostFunc)(stream, function, argument);
    if (result != CUDA_SUCCESS)
        return result;
    host_functions++;
    return SIMULATED(cuLaunchHostFunc)(stream, note_finished, NULL);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists */
#define AFTER_HOST_FUNCTIONS(name, parameters, arguments)                                          \
    CUresult name parameters {                                                                     \
        while (host_functions > 0)                                                                 \
            usleep(100);                                                                           \
        return SIMULATED(name) arguments;                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

AFTER_HOST_FUNCTIONS(cuStreamSynchronize, (CUstream stream), (stream))
AFTER_HOST_FUNCTIONS(cuEventSynchronize, (CUevent event), (event))
AFTER_HOST_FUNCTIONS(cuCtxSynchronize, (void), ())
AFTER_HOST_FUNCTIONS(cuMemFree, (CUdeviceptr address), (address))
AFTER_HOST_FUNCTIONS(cuMemHostRegister, (void *address, size_t size, unsigned flags),
                     (address, size, flags))
AFTER_HOST_FUNCTIONS(cuModuleUnload, (CUmodule module), (module))
