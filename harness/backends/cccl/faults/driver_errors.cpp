/* Usage: driver_errors create|destroy
 *
 * An error from either call aborts the process, so the caller has nothing to handle. The errors are
 * those of a full device, and of a driver that has shut down. */
#include <cuda_runtime.h>

static bool creation_fails;
#define cudaStreamCreate(stream)                                                                   \
    (creation_fails ? cudaErrorMemoryAllocation : cudaStreamCreate(stream))
#define cudaStreamDestroy(stream) cudaErrorCudartUnloading
#include <cuda/experimental/__stf/places/places.cuh>

int main(int count, char **arguments) try {
    creation_fails = count > 1 && strcmp(arguments[1], "create") == 0;
    cuda::experimental::stf::async_resources_handle handle;
    cuda::experimental::stf::exec_place::device(0).getStream(handle, true);
} catch (...) {
    puts("the error was thrown");
}
