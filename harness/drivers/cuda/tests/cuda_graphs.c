/* Graphs and stream-ordered memory. The rules of capture are in the driver's scenarios. */
#include "drivers/cuda/cuda_api.h"
#include "trial.h"

#include <stdatomic.h>

static CUstream stream, other; /* non-blocking */
static CUevent event;
static char *memory;

void set_up(void) {
    CUcontext primary;
    EXPECT(!pp_cuda_load());
    OK(PP_CUDA(cuInit, 0));
    OK(PP_CUDA(cuDevicePrimaryCtxRetain, &primary, 0));
    OK(PP_CUDA(cuCtxSetCurrent, primary));
    OK(PP_CUDA(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING));
    OK(PP_CUDA(cuStreamCreate, &other, CU_STREAM_NON_BLOCKING));
    OK(PP_CUDA(cuEventCreate, &event, 0));
    OK(PP_CUDA(cuMemAllocHost, (void **)&memory, 16));
}

static CUdeviceptr allocate(void) {
    CUdeviceptr address;
    OK(PP_CUDA(cuMemAllocAsync, &address, 16, stream));
    return address;
}

static void fill(CUdeviceptr address, CUstream target) {
    OK(PP_CUDA(cuMemsetD8Async, address, 1, 1, target));
}

static void *hold(CUstream held) {
    return pp_simulator_hold_stream((uintptr_t)held);
}

static void begin(CUstream origin) {
    OK(PP_CUDA(cuStreamBeginCapture, origin, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

static CUgraphExec finish(unsigned flags) {
    CUgraph graph;
    CUgraphExec executable;
    OK(PP_CUDA(cuStreamEndCapture, stream, &graph));
    OK(PP_CUDA(cuGraphInstantiateWithFlags, &executable, graph, flags));
    OK(PP_CUDA(cuGraphDestroy, graph));
    return executable;
}

VIOLATION(memory_used_ahead_of_its_allocation, "ran before its memory was allocated") {
    hold(stream);
    fill(allocate(), other);
}

VIOLATION(memory_freed_ahead_of_its_use, "ran after its memory was freed") {
    CUdeviceptr address = allocate();
    void *held = hold(other);
    fill(address, other);
    OK(PP_CUDA(cuMemFreeAsync, address, stream));
    pp_simulator_release(held);
}

VIOLATION(memory_used_after_its_free, "the allocation has been freed") {
    CUdeviceptr address = allocate();
    OK(PP_CUDA(cuMemFreeAsync, address, stream));
    fill(address, stream);
}

LEGAL(an_event_orders_a_free_behind_another_stream) {
    CUdeviceptr address = allocate();
    void *held = hold(other);
    fill(address, other);
    OK(PP_CUDA(cuEventRecord, event, other));
    OK(PP_CUDA(cuStreamWaitEvent, stream, event, 0));
    OK(PP_CUDA(cuMemFreeAsync, address, stream));
    pp_simulator_release(held);
    EXPECT(pending() == 0 && live(PP_RESOURCE_DEVICE_OBJECT) == 1);
}

LEGAL(a_pool_counts_its_memory_which_outlasts_a_reset) {
    CUmemoryPool pool;
    cuuint64_t used, most;
    CUdeviceptr kept = allocate();
    OK(PP_CUDA(cuMemFreeAsync, allocate(), stream));
    OK(PP_CUDA(cuDeviceGetMemPool, &pool, 0));
    OK(PP_CUDA(cuMemPoolGetAttribute, pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
    OK(PP_CUDA(cuMemPoolGetAttribute, pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &most));
    EXPECT(used == 16 && most == 32);
    OK(PP_CUDA(cuDevicePrimaryCtxReset, 0));
    EXPECT(live(PP_RESOURCE_DEVICE_OBJECT) == 1);
    OK(PP_CUDA(cuMemFree, kept));
    EXPECT(live(PP_RESOURCE_DEVICE_OBJECT) == 0);
}

LEGAL(a_captured_copy_reads_its_source_at_each_launch) {
    char source = 1;
    begin(stream);
    OK(PP_CUDA(cuMemcpyHtoDAsync, (uintptr_t)memory, &source, 1, stream));
    CUgraphExec executable = finish(0);
    EXPECT(memory[0] == 0 && live(PP_RESOURCE_DEVICE_OBJECT) == 2);
    for (source = 2; source < 4; source++) {
        OK(PP_CUDA(cuGraphLaunch, executable, other));
        EXPECT(memory[0] == source);
    }
}

LEGAL(a_launch_waits_for_the_last_one_on_any_stream) {
    begin(stream);
    fill((uintptr_t)memory, stream);
    CUgraphExec executable = finish(0);
    void *held = hold(stream);
    OK(PP_CUDA(cuGraphLaunch, executable, stream));
    OK(PP_CUDA(cuGraphLaunch, executable, other));
    OK(PP_CUDA(cuGraphExecDestroy, executable));
    EXPECT(pending() == 2);
    pp_simulator_release(held);
    EXPECT(pending() == 0 && memory[0] == 1);
}

LEGAL(an_external_record_happens_at_each_launch) {
    begin(stream);
    OK(PP_CUDA(cuEventRecordWithFlags, event, stream, CU_EVENT_RECORD_EXTERNAL));
    CUgraphExec executable = finish(0);
    void *held = hold(stream);
    OK(PP_CUDA(cuGraphLaunch, executable, stream));
    EXPECT(PP_CUDA(cuEventQuery, event) == CUDA_ERROR_NOT_READY);
    pp_simulator_release(held);
    OK(PP_CUDA(cuEventQuery, event));
}

VIOLATION(a_graph_launched_after_its_memory_was_freed, "cuGraphLaunch: allocation") {
    begin(stream);
    fill((uintptr_t)memory, stream);
    CUgraphExec executable = finish(0);
    OK(PP_CUDA(cuMemFreeHost, memory));
    PP_CUDA(cuGraphLaunch, executable, stream);
}

VIOLATION(a_graphs_memory_used_before_a_launch, "no launch has allocated it") {
    begin(stream);
    CUdeviceptr address = allocate();
    finish(0);
    fill(address, stream);
}

LEGAL(a_graphs_memory_is_freed_between_launches) {
    begin(stream);
    CUdeviceptr address = allocate();
    CUgraphExec executable = finish(0);
    OK(PP_CUDA(cuGraphLaunch, executable, stream));
    EXPECT(PP_CUDA(cuGraphLaunch, executable, stream) == CUDA_ERROR_INVALID_VALUE);
    OK(PP_CUDA(cuMemFreeAsync, address, stream));
    OK(PP_CUDA(cuGraphLaunch, executable, stream));
    OK(PP_CUDA(cuGraphExecDestroy, executable));
    fill(address, stream);
    EXPECT(live(PP_RESOURCE_DEVICE_OBJECT) == 2);
    OK(PP_CUDA(cuMemFree, address));
    EXPECT(live(PP_RESOURCE_DEVICE_OBJECT) == 1);
}

LEGAL(two_captures_cannot_merge) {
    begin(stream);
    begin(other);
    OK(PP_CUDA(cuEventRecord, event, stream));
    EXPECT(PP_CUDA(cuStreamWaitEvent, other, event, 0) == CUDA_ERROR_STREAM_CAPTURE_MERGE);
    EXPECT(PP_CUDA(cuStreamEndCapture, stream, &(CUgraph){NULL}) ==
           CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

static void *end_capture(void *unused) {
    EXPECT(PP_CUDA(cuStreamEndCapture, stream, &(CUgraph){NULL}) ==
           CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    return unused;
}

LEGAL(only_its_own_thread_ends_a_strict_capture) {
    begin(stream);
    pthread_join(start_thread(end_capture), NULL);
}

LEGAL(a_capture_goes_with_its_stream) {
    CUdeviceptr address;
    begin(other);
    OK(PP_CUDA(cuStreamDestroy, other));
    OK(PP_CUDA(cuMemAlloc, &address, 1));
    begin(stream);
    OK(PP_CUDA(cuDevicePrimaryCtxReset, 0));
    OK(PP_CUDA(cuDevicePrimaryCtxRetain, &(CUcontext){NULL}, 0));
    OK(PP_CUDA(cuMemAlloc, &address, 1));
}

static void count_call(void *calls) {
    ++*(atomic_int *)calls;
}

LEGAL(a_user_object_lasts_until_the_last_launch_of_its_graphs_has_ended) {
    static atomic_int calls;
    CUgraph graph;
    CUgraphExec executable;
    CUuserObject user;
    begin(stream);
    fill((uintptr_t)memory, stream);
    OK(PP_CUDA(cuStreamEndCapture, stream, &graph));
    OK(PP_CUDA(cuUserObjectCreate, &user, &calls, count_call, 1,
               CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
    OK(PP_CUDA(cuGraphRetainUserObject, graph, user, 1, CU_GRAPH_USER_OBJECT_MOVE));
    OK(PP_CUDA(cuGraphInstantiateWithFlags, &executable, graph, 0));
    OK(PP_CUDA(cuGraphDestroy, graph));
    void *held = hold(stream);
    OK(PP_CUDA(cuGraphLaunch, executable, stream));
    OK(PP_CUDA(cuGraphExecDestroy, executable));
    EXPECT(calls == 0 && pending() == 2);
    pp_simulator_release(held);
    pp_simulator_restore();
    EXPECT(calls == 1);
}
