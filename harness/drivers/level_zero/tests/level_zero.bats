#!/usr/bin/env bats
load ../../../tests/simulator/simulator

@test "objects are counted behind the loader's validation layer too" {
    ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1 \
        run -1 routes level-zero sim "" --set fault=leak
    says "leaked 1 driver stream"
    ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1 \
        run -0 routes level-zero sim "sweep = { 'driver' },"
}
