/* Usage: pools reset|green-current|no-context|no-room|COUNT
 *
 *   reset           the pools go on giving out streams that a reset has destroyed
 *   green-current   a device's pools are filled in whichever of its contexts is current, for good,
 *                   and a first pick for another device leaves the caller in a different context
 *   no-context      while device 0 has not been started, a first pick for another device moves a
 *                   thread that has no context to that device
 *   no-room         when one stream cannot be created, the retry makes all the earlier ones again
 *   COUNT           if memory then runs out after so many allocations, the report of that error
 *                   ends the process */
#include "../../failing_malloc.h"
#include "../start_up.h"

#include <c10/cuda/CUDAStream.h>
#include <cstdio>
#include <dlfcn.h>
#include <string>
#include <thread>

static int made, refuse_at = -1;
static long allocations_after_refusal = -1;

extern "C" cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags,
                                                    int priority) {
    static auto real = reinterpret_cast<decltype(&cudaStreamCreateWithPriority)>(
        dlsym(RTLD_NEXT, "cudaStreamCreateWithPriority"));
    if (made == refuse_at) {
        refuse_at = -1;
        allocations_left = allocations_after_refusal;
        return cudaErrorMemoryAllocation;
    }
    made++;
    return real(stream, flags, priority);
}

static cudaStream_t pick(c10::DeviceIndex device) {
    return c10::cuda::getStreamFromPool(false, device).stream();
}

static void reset() {
    cudaStream_t before = pick(0), after = nullptr;
    cudaDeviceReset();
    for (int turn = 0; turn < 32; turn++)
        after = pick(0);
    printf("after the reset it gives %s stream\n", after == before ? "the dead" : "a new");
}

static void green_current() {
    CUdevResource whole;
    CUdevResourceDesc descriptor;
    CUgreenCtx green;
    CUcontext converted, found;
    cudaSetDevice(0);
    cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM);
    cuDevResourceGenerateDesc(&descriptor, &whole, 1);
    cuGreenCtxCreate(&green, descriptor, 0, CU_GREEN_CTX_DEFAULT_STREAM);
    cuCtxFromGreenCtx(&converted, green);
    cuCtxSetCurrent(converted);
    pick(0);
    pick(1);
    cuCtxGetCurrent(&found);
    printf("the caller's context has %s\n", found == converted ? "been kept" : "changed");
    cudaSetDevice(0);
    cuStreamGetCtx(pick(0), &found);
    printf("a later stream is in the %s context\n", found == converted ? "green" : "primary");
}

static void no_context() {
    int before, after;
    /* The library starts up on device 1, with a pick that fails before that device has a pool. */
    std::thread([] {
        cudaSetDevice(1);
        refuse_at = 0;
        try {
            pick(1);
        } catch (const std::exception &) {
        }
    }).join();
    cudaGetDevice(&before);
    pick(1);
    cudaGetDevice(&after);
    printf("the caller's device was %d, and is %d\n", before, after);
}

static void refuse_a_stream() {
    refuse_at = 100;
    try {
        pick(0);
    } catch (const std::exception &) {
        allocations_left = -1;
        puts("the error was thrown");
    }
    pick(0);
    printf("%d streams were made for 128 places\n", made);
}

int main(int count, char **arguments) try {
    std::string fault = count > 1 ? arguments[1] : "";
    start_c10();
    if (isdigit(fault[0]))
        allocations_after_refusal = std::stol(fault);
    if (fault == "reset")
        reset();
    else if (fault == "green-current")
        green_current();
    else if (fault == "no-context")
        no_context();
    else
        refuse_a_stream();
} catch (const std::exception &error) {
    puts(error.what());
    return 2;
}
