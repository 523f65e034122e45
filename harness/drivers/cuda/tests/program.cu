/* Usage: program [reset|lose-events|unsimulated|results|initial-value|early-free|
 *                 wait-in-capture|ignore-capture]
 *
 * An ordinary CUDA program for `poolproof check`. With no argument it has no fault. */
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#define OK(call) \
    do { \
        cudaError_t error = (call); \
        if (error != cudaSuccess) { \
            printf("%s: %s\n", #call, cudaGetErrorName(error)); \
            exit(1); \
        } \
    } while (0)

__device__ int step = 5;
__managed__ int total;

/* Its destructor drops the handles, since CUDA may not be called so late. */
static std::vector<cudaEvent_t> kept_for_good(2);

__global__ void add(int *value) {
    *value += step;
    total += step;
}

static void CUDART_CB count(void *calls) {
    ++*static_cast<int *>(calls);
}

__attribute__((noinline)) static void run_batch(cudaStream_t stream, int *value, bool loses_event) {
    cudaEvent_t done;
    OK(cudaEventCreateWithFlags(&done, cudaEventDisableTiming));
    add<<<1, 32, 0, stream>>>(value);
    OK(cudaGetLastError());
    OK(cudaEventRecord(done, stream));
    OK(cudaEventSynchronize(done));
    if (!loses_event)
        OK(cudaEventDestroy(done));
}

static void replay_a_graph(cudaStream_t stream) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    int *scratch, calls = 0;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    OK(cudaMallocAsync(&scratch, sizeof *scratch, stream));
    add<<<1, 1, 0, stream>>>(scratch);
    OK(cudaFreeAsync(scratch, stream));
    OK(cudaLaunchHostFunc(stream, count, &calls));
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&executable, graph, 0));
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaStreamSynchronize(stream));
    OK(calls == 2 ? cudaSuccess : cudaErrorUnknown);
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphDestroy(graph));
}

/* Only some orders of completion show that nothing makes the free wait for the fill. */
__attribute__((noinline)) static void free_too_early(cudaStream_t stream) {
    int *scratch;
    OK(cudaMallocAsync(&scratch, sizeof *scratch, stream));
    OK(cudaStreamSynchronize(stream));
    OK(cudaMemsetAsync(scratch, 0, sizeof *scratch, cudaStreamPerThread));
    OK(cudaFreeAsync(scratch, stream));
    OK(cudaDeviceSynchronize());
}

/* Only the memory says when the copy is done. */
static void watch_a_copy(cudaStream_t stream, int *value) {
    int *seen;
    OK(cudaMallocHost(&seen, sizeof *seen));
    *seen = 0;
    OK(cudaMemsetAsync(value, 1, sizeof *value, stream));
    OK(cudaMemcpyAsync(seen, value, sizeof *seen, cudaMemcpyDeviceToHost, stream));
    while (!__atomic_load_n(seen, __ATOMIC_ACQUIRE))
        std::this_thread::yield();
    OK(cudaMemsetAsync(value, 0, sizeof *value, stream));
    OK(cudaFreeHost(seen));
}

__attribute__((noinline)) static void wait_in_capture(cudaStream_t stream, int *value, bool checks) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    add<<<1, 1, 0, stream>>>(value);
    cudaError_t waited = cudaDeviceSynchronize(); /* breaks the capture */
    OK(checks ? waited : cudaSuccess);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph, 0);
}

int main(int count, char **arguments) {
    const std::string fault = count > 1 ? arguments[1] : "";
    cudaStream_t stream;
    int *value, number = 1;
    if (fault == "initial-value")
        return cudaMemcpyFromSymbol(&number, step, sizeof number) || number != 5;
    total = 0;
    /* CUB and Thrust refuse to run unless this is an architecture that they were compiled for. */
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, add));
    OK(attributes.ptxVersion * 10 == __CUDA_ARCH_LIST__ ? cudaSuccess : cudaErrorInvalidDeviceFunction);
    OK(cudaMalloc(&value, sizeof *value));
    OK(cudaMemcpyToSymbol(step, &number, sizeof number));
    OK(cudaStreamCreate(&stream));
    for (cudaEvent_t &event : kept_for_good)
        OK(cudaEventCreate(&event));
    std::thread other(run_batch, cudaStreamPerThread, value, false);
    for (int batch = 0; batch < 3; batch++)
        run_batch(stream, value, fault == "lose-events");
    other.join();
    replay_a_graph(stream);
    watch_a_copy(stream, value);
    if (fault == "wait-in-capture" || fault == "ignore-capture")
        wait_in_capture(stream, value, fault == "wait-in-capture");
    if (fault == "reset")
        OK(cudaDeviceReset());
    if (fault == "early-free")
        free_too_early(stream);
    if (fault == "unsimulated")
        OK(cudaGraphCreate(new cudaGraph_t, 0));
    OK(cudaStreamSynchronize(stream));
    OK(cudaMemcpy(&number, value, sizeof number, cudaMemcpyDeviceToHost));
    OK(cudaStreamDestroy(stream));
    OK(cudaFree(value));
    return fault == "results" && number == 0;
}
