#!/usr/bin/env bats
load vendors

@test "ONNX Runtime deadlocks when a second thread fails to start, and changes denormal flags" {
    judge onnxruntime baseline.txt
    found "a thread that cannot start[threads=4]" "deadlock|timeout" pool.create.failure \
        "thread_start point 2"
    found "thread_pool/" check pool.denormal.caller
}
