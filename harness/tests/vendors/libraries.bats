#!/usr/bin/env bats
# The general scenarios find each library's faults, as its baseline says. `scripts/nightly vendors`
# runs the whole suite on all of them.
load vendors

THREAD_START="a thread that cannot start"
GROWTH="event_pools plateau under a steady load[api=level-zero,events=none,order=in]"

@test "pthreadpool hangs after a failed thread start" {
    judge pthreadpool baseline.txt --no-explore --filter "thread_pool/lifetime/*"
    found "$THREAD_START" "deadlock|timeout" pool.create.failure pthreadpool_create
}

@test "oneTBB hangs after a failed thread start, and its cache keeps a failed build" {
    # Only the scheduler fixes which thread makes each start, and so where the hang is.
    judge tbb baseline.txt --filter "*$THREAD_START*"
    found "$THREAD_START" deadlock pool.failure finalize
    judge tbb baseline.txt --no-explore --filter "*failed builds leave*" \
        --filter "thread_pool/nesting/*" --filter "cache/pins/*"
    found "failed builds leave nothing" leak cache.failure
}

@test "ONNX Runtime deadlocks when a second thread fails to start, and changes denormal flags" {
    judge onnxruntime baseline.txt --no-explore --filter "*${THREAD_START}[threads=4]" \
        --filter "thread_pool/denormals/*" --filter "session/isolation/*"
    found "$THREAD_START" "deadlock|timeout" pool.create.failure "thread_start point 2"
    found "no call changes the caller's mode" check pool.denormal.caller
}

@test "ONNX Runtime's own pool pairs its callbacks, and can sleep on a task" {
    need_large onnxruntime-pool
    judge onnxruntime-pool baseline.txt --filter "session/callbacks/a helper that comes too late*" \
        --filter "*a task that arrives during a loop starts[from=another thread]" --repeat 5
    [[ $(status_of "a helper that comes too late" | sort -u) == pass ]]
    found "a task that arrives during a loop" deadlock pool.submit.wakes SetBlocked
}

@test "Eigen's workers use freed memory after a failed thread start" {
    judge eigen baseline.txt --filter "*$THREAD_START*"
    found "$THREAD_START" violation pool.create.failure "after it was freed"
}

@test "libomp leaks in a nested region, libgomp does not, and there is no third" {
    local nested="nested loops add no threads[threads=1]"
    judge openmp baseline-libomp.txt --set adapter=libomp --filter "*$nested"
    found "$nested" leak pool.destroy.joins libomp
    judge openmp baseline-libgomp.txt --set adapter=libgomp --filter "*$nested"
    [[ $(status_of "$nested") == pass ]]
    run -2 poolproof run --backend openmp --set adapter=libiomp --out out
    says "must be libgomp or libomp"
}

@test "Unified Runtime v1's event pools grow with no output event, and its finish returns early" {
    judge unified-runtime baseline-v1.txt --set adapter=v1 --no-explore --filter "*$GROWTH" \
        --filter "event_pool/order/finish*"
    found "$GROWTH" leak event.slabs
    found "the last command is known to have ended" check event.finish
}

@test "those of v2 do not grow, but its barrier lets commands past" {
    judge unified-runtime baseline-v2.txt --set adapter=v2 --no-explore --filter "*$GROWTH" \
        --filter "*a barrier divides*" --filter "*every device reuses*"
    [[ $(status_of "$GROWTH") == pass ]]
    found "a barrier divides an out-of-order queue" check event.order
}

@test "an adapter of Unified Runtime that does not exist is refused" {
    need unified-runtime
    run -2 poolproof run --backend unified-runtime --set adapter=v3 --out out
    says "must be v1 or v2"
}

@test "CCCL aborts when a stream cannot be created, and the whole suite finds nothing new" {
    judge cccl baseline.txt
    found "a driver with no room is an error" crash stream.failure SIGABRT
}

@test "PyTorch gives out dead streams after a reset, and leaves a capture alone" {
    need_large pytorch
    judge pytorch baseline.txt --filter "stream_pool/reset/*" --filter "stream_pool/capture/*"
    found "a new registry serves the host place" check stream.reset "not alive"
    [[ $(status_of capture/ | grep -v skip | sort -u) == pass ]]
}

@test "PyTorch's caching allocator loses no event, and only its buffers for traces" {
    need_large pytorch
    for use in steady threads capture; do
        accepts pytorch --schedules 20 -- "$BUILD/tests/faults/pytorch/allocator" $use
        says "NativeCachingAllocator::init"
    done
}

@test "cuda.core loses nothing that it does not refer to" {
    need_cuda_core
    accepts cuda-core --no-explore -- python3 "$SOURCE/harness/backends/cuda-core/uses.py"
    says "PASS python3/main"
}
