#!/usr/bin/env bats
# --driver system on a stand-in that has a real device's costs and limits: see strict_driver.c.
load ../../../tests/simulator/simulator

strictly() {
    LD_LIBRARY_PATH=$BUILD/tests/strict ZE_ENABLE_ALT_DRIVERS=absent.so STRICT_DEVICE=$PWD/device \
        poolproof run --driver system --out out "$@"
}

@test "nightly cases that open hundreds of pools make few contexts, one case at a time" {
    run -0 strictly --profile nightly --no-explore --timeout 30 \
        --filter 'stream_pool/rotation/a first loan races a first pick*api=cuda*' \
        --filter 'stream_pool/ownership/copies are made*api=cuda*'
    says "2 passed"
    (($(sort device | uniq -c | sort -n | awk 'END { print $1 }') <= 2))
}

@test "no case waits for other work while it holds a stream" {
    run -0 strictly --filter 'driver/cuda_work/only a blocking*' \
        --filter 'driver/cuda_work/a wait is for*'
    says "2 passed"
}

@test "a device that cannot serve the run is a set-up error" {
    run -2 strictly --filter 'driver/*' --jobs 2
    says "--jobs must be 1"
    exec {held}>device
    flock "$held"
    run -2 strictly --filter 'driver/*'
    says "a GPU is busy"
    says "CUDA_ERROR_DEVICE_UNAVAILABLE"
}
