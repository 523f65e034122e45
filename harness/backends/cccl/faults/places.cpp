/* Usage: places green-current|green-pool|reset|no-device
 *
 *   green-current   a device's stream is made in whichever of its contexts is current, and picking
 *                   for another device leaves the caller in a different context
 *   green-pool      a green context's streams outlive everything that could destroy them
 *   reset           a handle goes on giving out streams that a reset has destroyed
 *   no-device       a device that does not exist is not checked for */
#include <cuda/experimental/__stf/places/exec/green_context.cuh>

namespace stf = cuda::experimental::stf;

static cudaStream_t pick(stf::async_resources_handle &handle, const stf::exec_place &place) {
    return place.getStream(handle, true).stream;
}

static void green_current(stf::async_resources_handle &handle) {
    CUcontext green, found;
    stf::green_context_helper helper(8, 0);
    stf::cuda_try(cuCtxFromGreenCtx(&green, helper.partition()));
    stf::cuda_try(cuCtxSetCurrent(green));
    stf::cuda_try(cuStreamGetCtx(pick(handle, stf::exec_place::device(0)), &found));
    printf("the device's stream is in the %s context\n", found == green ? "green" : "primary");
    pick(handle, stf::exec_place::device(1));
    stf::cuda_try(cuCtxGetCurrent(&found));
    printf("the caller's context has %s\n", found == green ? "been kept" : "changed");
}

static void green_pool() {
    cudaStream_t stream;
    {
        stf::async_resources_handle handle;
        stf::green_context_helper helper(8, 0);
        stream = pick(handle, stf::exec_place::green_ctx(helper.get_view(0)));
    }
    printf("the stream is %s\n", cuStreamQuery(stream) == CUDA_SUCCESS ? "still alive" : "gone");
}

static void reset(stf::async_resources_handle &handle) {
    cudaStream_t before = pick(handle, stf::exec_place::device(0)), after = nullptr;
    stf::cuda_try(cuDevicePrimaryCtxReset(0));
    for (size_t i = 0; i < stf::async_resources_handle::pool_size; i++)
        after = pick(handle, stf::exec_place::device(0));
    printf("after the reset it gives %s stream\n", after == before ? "the dead" : "a new");
}

int main(int count, char **arguments) try {
    std::string fault = count > 1 ? arguments[1] : "";
    stf::async_resources_handle handle;
    setbuf(stdout, nullptr);
    if (fault == "green-current")
        green_current(handle);
    else if (fault == "green-pool")
        green_pool();
    else if (fault == "reset")
        reset(handle);
    else if (fault == "no-device")
        pick(handle, stf::exec_place::device(1 << 24));
    _Exit(0); /* the handle would destroy dead streams */
} catch (const std::exception &error) {
    puts(error.what());
    return 2;
}
