#!/usr/bin/env bats
# The stand-alone programs, which show that each fault is the library's and not the harness's.
load vendors

# A program that hangs is ended by its own alarm.
ABORTS=134 FAULTS=139 HANGS=142

# shows STATUS VENDOR/PROGRAM ARGUMENT...
shows() {
    need "${2%/*}"
    local simulator=$BUILD/lib/poolproof/simulator
    ulimit -c 0
    LD_LIBRARY_PATH=$simulator ZE_ENABLE_ALT_DRIVERS=$simulator/libze_simulator.so \
        run "-$1" "$BUILD/tests/faults/$2" "${@:3}"
}

# shows_for_some STATUS VENDOR/PROGRAM: it ends so when some count of allocations up to 40 succeed.
shows_for_some() {
    need "${2%/*}"
    ulimit -c 0
    for count in {0..40}; do
        LD_LIBRARY_PATH=$BUILD/lib/poolproof/simulator run "$BUILD/tests/faults/$2" "$count"
        ((status != $1)) || return 0
    done
    return 1
}

# unified v1|v2 STATUS PROGRAM ARGUMENT...
unified() {
    need unified-runtime
    local loader suffix=
    [[ $1 == v1 ]] || suffix=_v2
    loader=$(ldd "$BUILD/tests/faults/unified-runtime/$3" | grep -o '/.*/libur_loader')
    UR_ADAPTERS_FORCE_LOAD=${loader%/*}/libur_adapter_level_zero$suffix.so.0 \
        shows "$2" "unified-runtime/$3" "${@:4}"
}

@test "pthreadpool: create hangs after a failed thread start" {
    shows $HANGS pthreadpool/thread_start
}

@test "pthreadpool: the default size is the machine's" {
    shows 0 pthreadpool/default_size
    says "$(getconf _NPROCESSORS_ONLN) threads for one CPU"
}

@test "oneTBB: a failed thread start hangs or aborts, and leaves a refused task to run" {
    shows $HANGS tbb/thread_start finalize
    says "finalize returned 1"
    says "the loop threw"
    shows $HANGS tbb/thread_start task
    [[ $output == *"the task ran"*"the loop threw"* && $output != *"the loop threw"*"the task ran"* ]]
    shows $ABORTS tbb/thread_start worker
    says "pthread_create has failed"
    shows 0 tbb/failed_enqueue
    says "enqueue threw"
    says "the task ran"
}

@test "oneTBB: a task that waits for its own group hangs" {
    shows $HANGS tbb/own_wait
    says "the task waits"
}

@test "oneTBB: a lack of memory crashes or hangs" {
    shows_for_some $FAULTS tbb/no_memory
    shows_for_some $HANGS tbb/no_memory
}

@test "oneTBB: a failed allocation leaks a handle or an arena" {
    shows 3 tbb/failed_start_leak handle
    shows 3 tbb/failed_start_leak arena
}

@test "oneTBB: the cache hangs on a key whose build threw" {
    shows $HANGS tbb/failed_build
    says "key 2 gives 2"
}

@test "ONNX Runtime: a pool deadlocks if its second thread fails to start, but not its first" {
    shows $HANGS onnxruntime/second_thread
    says "creation returned an error"
}

@test "ONNX Runtime: the first session clears the caller's denormal flags" {
    shows 0 onnxruntime/denormal_flags
    says "before the session, the caller flushes"
    says "after the session, the caller keeps"
}

@test "ONNX Runtime: with no memory it reports success, aborts or frees twice" {
    shows 3 onnxruntime/no_memory 0
    shows 0 onnxruntime/double_free
    says "terminate called"
    says "double free"
}

@test "ONNX Runtime: one of two sessions that race to register a domain fails" {
    shows 0 onnxruntime/racing_domains
    says "the domain is already exist"
}

@test "ONNX Runtime: workers" {
    shows $HANGS onnxruntime/workers stranded
    says "a task ran"
    shows $HANGS onnxruntime/workers own-release
    shows 0 onnxruntime/workers default-size
    says "$(lscpu --parse=socket,core | grep -v "#" | sort -u | wc -l) threads for one CPU"
}

@test "ONNX Runtime: a lone comma is an affinity, and so is a vast range, which takes memory" {
    shows 0 onnxruntime/affinity ,
    says accepted
    shows 0 onnxruntime/affinity 1-50000000
    [[ $output =~ accepted\ in\ ([0-9]+) ]]
    ((BASH_REMATCH[1] > 150))
}

@test "ONNX Runtime's pool: work waits while a worker sleeps" {
    need_large onnxruntime-pool
    shows $HANGS onnxruntime-pool/wake_ups revoked
    says "the pool is idle, and has a task"
    shows $HANGS onnxruntime-pool/wake_ups hints
    [[ $output == *"three threads met"*"after loops in another pool" ]]
    shows $HANGS onnxruntime-pool/wake_ups stranded
    says "a task waits beside an idle worker"
}

@test "ONNX Runtime's pool: a failed start hangs, and a lack of memory or its own task ends it" {
    need_large onnxruntime-pool
    shows $HANGS onnxruntime-pool/lifetime second-thread
    says "with 0 workers started, the constructor threw"
    shows $FAULTS onnxruntime-pool/lifetime no-memory
    shows $ABORTS onnxruntime-pool/lifetime idle-worker
    says "std::bad_alloc"
    shows $ABORTS onnxruntime-pool/lifetime own-destroy
    says "Resource deadlock avoided"
}

@test "ONNX Runtime's pool: a worker ends too soon, and workers race for a caller's state" {
    need_large onnxruntime-pool
    shows $HANGS onnxruntime-pool/early_exit
    shows 66 onnxruntime-pool/race
    [[ $output == *"data race"*"::Rand("* ]]
}

@test "Eigen: a chain of tasks starves another" {
    shows $HANGS eigen/pool starved
    [[ $output == "a task is queued" ]]
}

@test "Eigen: the constructor frees what its workers use, and writes through null" {
    shows $FAULTS eigen/pool second-thread
    says "the worker is joined"
    shows $FAULTS eigen/pool no-memory
}

@test "Eigen: a loop with no memory aborts, and so does a task that destroys its pool" {
    shows $ABORTS eigen/pool loop
    says "terminate called"
    shows $ABORTS eigen/pool own-destroy
    says "Resource deadlock avoided"
}

@test "OpenMP: libomp leaks in a nested region, and overflows its stack when it has no memory" {
    shows 0 openmp/regions libomp nested
    [[ $output =~ ^[1-9][0-9]+\ bytes\ a\ round ]]
    shows 0 openmp/regions libgomp nested
    [[ $output == "0 bytes a round" ]]
    shows $FAULTS openmp/regions libomp no-memory
}

@test "Unified Runtime: v1's pools grow with no output event, and v2's do not" {
    unified v1 0 reclaiming fills
    says "100000 commands: 391 pools, 1001 events"
    unified v2 0 reclaiming fills
    says "100000 commands: 0 pools"
}

@test "Unified Runtime: v1 reclaims nothing behind a barrier or a stall, and neither after a burst" {
    unified v1 0 reclaiming barriers
    says "10000 events"
    unified v1 0 reclaiming stalled
    says "10002 events"
    unified v1 0 reclaiming burst
    says "10000 events"
    unified v2 0 reclaiming burst
    says "10048 events"
}

@test "Unified Runtime: v1's finish returns early, and v2's waits" {
    unified v1 0 ordering finish
    says "with a command pending"
    unified v1 1 ordering racing-finish
    says "zeEventDestroy: a command that will signal the event has not completed"
    unified v2 $HANGS ordering finish
}

@test "Unified Runtime: v2's barrier lets commands past, and v1's does not" {
    unified v2 0 ordering barrier
    says "6 of 8 commands ran past"
    unified v1 0 ordering barrier
    says "0 of 8 commands ran past"
}

@test "Unified Runtime: failed driver calls" {
    unified v1 1 failed_calls pool
    says "destroying a null pool"
    unified v1 1 failed_calls event
    says "destroying a pool with 1 events alive"
    unified v1 1 failed_calls fill
    says "wrote its output"
    says "destroying a pool with 1 events alive"
    unified v1 $HANGS failed_calls synchronize
    says "finish returned"
    unified v2 0 failed_calls fill
    says "the fill returned 4 and wrote its output"
}

@test "Unified Runtime: a failed reset or query makes a pending command look complete" {
    for adapter in v1 v2; do
        unified $adapter 0 ignored_errors
        says "the event is pending"
    done
    unified v1 0 ignored_errors reset
    says "a reset failed"
    says "the event is complete"
    unified v2 0 ignored_errors query
    says "a query failed"
    says "the event is complete"
}

@test "Unified Runtime: a context or a kernel is left half made" {
    unified v1 0 half_made
    unified v1 1 half_made context
    says "zeCommandListDestroy: the stream is null"
    unified v2 0 half_made
    says "0 modules are left"
    unified v2 0 half_made kernel
    says "1 modules are left"
}

@test "Unified Runtime: teardown gives up once the device is lost" {
    for adapter in v1 v2; do
        unified $adapter 0 lost_device healthy
        says "0 references keep the program"
        unified $adapter 0 lost_device
        [[ $output =~ [1-9]\ references\ keep\ the\ program ]]
    done
}

@test "Unified Runtime: v1 aborts on a held event that later barriers shared" {
    unified v1 $ABORTS shared_barrier
    says "must not be called for an internal event"
    unified v2 0 shared_barrier
}

@test "Unified Runtime: leaks" {
    unified v1 0 barrier_leak
    [[ $output =~ [1-9][0-9]+\ bytes\ a\ round ]]
    unified v1 0 barrier_event_leak
    [[ $output == *"1000 events after 1000 barriers"* ]]
    unified v1 3 no_memory 8
    unified v2 3 no_memory 8
}

@test "CCCL: a driver's error aborts" {
    shows $ABORTS cccl/driver_errors create
    says "cudaErrorMemoryAllocation"
    shows $ABORTS cccl/driver_errors destroy
    says "cudaErrorCudartUnloading"
}

@test "CCCL: green contexts, resets and devices that do not exist" {
    shows 0 cccl/places green-current
    says "the device's stream is in the green context"
    says "the caller's context has changed"
    shows 0 cccl/places green-pool
    says "still alive"
    shows 0 cccl/places reset
    says "the dead stream"
    shows $FAULTS cccl/places no-device
}

@test "PyTorch: resets, green contexts and a stream that cannot be created" {
    need_large pytorch
    shows 0 pytorch/pools reset
    says "the dead stream"
    shows 0 pytorch/pools green-current
    says "a later stream is in the green context"
    says "the caller's context has changed"
    shows 0 pytorch/pools no-context
    says "device was 0, and is 1"
    shows 0 pytorch/pools no-room
    says "228 streams were made for 128 places"
    shows_for_some $ABORTS pytorch/pools
}

@test "PyTorch: the caching allocator records an event in a capture that is not on the current stream" {
    need_large pytorch
    shows 0 pytorch/allocator capture
    shows 2 pytorch/allocator beside-capture
    says cudaErrorCapturedEvent
}

@test "cuda.core: a library stays loaded, and an abandoned capture's memory is freed" {
    need_cuda_core
    export LD_LIBRARY_PATH=$BUILD/lib/poolproof/simulator
    run -0 python3 "$SOURCE/harness/backends/cuda-core/faults/library_leak.py"
    says "the library is still loaded"
    run -1 python3 "$SOURCE/harness/backends/cuda-core/faults/abandoned_capture.py"
    says "the capture is abandoned"
    says "cuMemFreeAsync"
}
