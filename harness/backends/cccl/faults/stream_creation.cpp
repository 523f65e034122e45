/* A stream that cannot be created aborts the process: the caller gets no error to handle. */
#include <cuda_runtime.h>

#define cudaStreamCreate(stream) cudaErrorMemoryAllocation
#include <cuda/experimental/__stf/places/places.cuh>

int main() try {
    cuda::experimental::stf::async_resources_handle handle;
    cuda::experimental::stf::exec_place::device(0).getStream(handle, true);
} catch (...) {
    puts("the error was thrown");
}
