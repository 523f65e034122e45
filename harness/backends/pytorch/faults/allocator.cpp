/* Usage: allocator steady|threads|capture|beside-capture
 *
 * Drives the caching allocator's event pool, for `poolproof check`: a block that has been used on
 * a second stream is freed with an event, which a later allocation queries and gives back.
 *
 *   steady           does so 200 times
 *   threads          does so on two threads at once
 *   capture          frees a block that the current stream has used while it is being captured
 *   beside-capture   does that with another stream current: the event is recorded in the capture,
 *                    and the allocator fails when it comes to wait for it
 *
 * Each loses the two blocks that start-up allocates for traces. Only the last has another fault. */
#include "../start_up.h"

#include <c10/cuda/CUDACachingAllocator.h>
#include <cstdio>
#include <string>
#include <thread>

namespace allocator = c10::cuda::CUDACachingAllocator;

static void use_on_a_second_stream(int rounds) {
    for (int round = 0; round < rounds; round++) {
        c10::DataPtr block = allocator::get()->allocate(4096);
        c10::cuda::CUDAStream side = c10::cuda::getStreamFromPool();
        C10_CUDA_CHECK(cudaMemsetAsync(block.get(), 0, 1, side));
        allocator::recordStream(block, side);
    }
}

/* The calls around the capture are those of at::cuda::CUDAGraph. */
static void free_during_a_capture(bool captures_current_stream) {
    const c10::MempoolId_t pool = {1, 0};
    c10::cuda::CUDAStream captured = c10::cuda::getStreamFromPool();
    c10::DataPtr block = allocator::get()->allocate(4096);
    allocator::beginAllocateToPool(0, pool, [=](cudaStream_t each) { return each == captured; });
    C10_CUDA_CHECK(cudaStreamBeginCapture(captured, cudaStreamCaptureModeThreadLocal));
    allocator::markCaptureBegin(0);
    if (captures_current_stream)
        c10::cuda::setCurrentCUDAStream(captured);
    allocator::recordStream(block, captured);
    block.clear();
    cudaGraph_t graph = nullptr;
    C10_CUDA_CHECK(cudaStreamEndCapture(captured, &graph));
    allocator::markCaptureEnd(0);
    allocator::endAllocateToPool(0, pool);
    allocator::releasePool(0, pool);
    C10_CUDA_CHECK(cudaGraphDestroy(graph));
}

int main(int count, char **arguments) try {
    std::string use = count > 1 ? arguments[1] : "";
    start_c10();
    allocator::init(c10::cuda::device_count());
    if (use == "capture" || use == "beside-capture") {
        free_during_a_capture(use == "capture");
    } else if (use == "threads") {
        std::thread other(use_on_a_second_stream, 3);
        use_on_a_second_stream(3);
        other.join();
    } else {
        use_on_a_second_stream(200);
    }
    allocator::emptyCache();
} catch (const std::exception &error) {
    puts(error.what());
    return 2;
}
