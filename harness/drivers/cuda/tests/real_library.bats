#!/usr/bin/env bats
# The simulator and the tap against NVIDIA's own libcuda.so.1, which answers these with no GPU.
load ../../../tests/simulator/simulator

REAL=${POOLPROOF_REAL_CUDA:-$SOURCE/.tools/cuda-driver/cuda-compat}/libcuda.so.1
TAP=$BUILD/lib/poolproof/tap/libcuda.so.1
VERSIONS=$BUILD/harness/drivers/lists/cuda_versions.inc

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    [[ -e $REAL || -n ${POOLPROOF_REQUIRE_CUDA:-} ]] || skip "scripts/test --all installs the driver"
}

functions_of() {
    nm -D --defined-only "$1" | awk '$2 ~ /^[TW]$/ { print $3 }' | sort
}

# The headers also have functions for Tegra and Windows, and the driver has some newer than they.
names() {
    comm -12 <(functions_of "$SIMULATOR/libcuda.so.1") <(functions_of "$REAL") | sed 's/_.*//' | uniq
}

# answers LIBRARY: at each version that the headers mention, just before it, and past any driver's.
answers() {
    # shellcheck disable=SC2046 # a word for each
    { names && echo cuAbsent cuInit_v2; } |
        LD_PRELOAD=$BUILD/lib/libpoolproof-probe.so POOLPROOF_TAPPED_CUDA=$REAL \
            "$BUILD/tests/look-up" "$1" 99000 \
            $(awk -F ', ' '{ print $2; print $2 - 1 }' "$VERSIONS" | sort -u)
}

@test "the tap exports every function of the real driver's" {
    run -0 comm -23 <(functions_of "$REAL") <(functions_of "$TAP")
    [[ -z $output && $(functions_of "$REAL" | wc -l) -gt 700 ]]
}

@test "the simulator gives the real driver's answer to every look-up" {
    answers "$REAL" >real
    answers "$SIMULATOR/libcuda.so.1" >simulated
    grep -qx 'cuCtxCreate 11040 0: 0 0 found cuCtxCreate_v3' real
    # The simulator may have one function for several forms, and then names them all.
    # shellcheck disable=SC2016 # the fields are awk's
    run -0 awk -F '\t' '{
        split($1, real, " "); split($2, own, " ")
        for (i = 1; i <= 6; i++) if (real[i] != own[i]) { print; next }
        if (!index($2 " ", " " real[7] " ") && real[7]) print
    }' <(paste real simulated)
    [[ -z $output ]]
}

@test "the tap passes every look-up on, and gives its own function for each" {
    answers "$REAL" | cut -d ' ' -f 1-6 >real
    answers "$TAP" >tapped
    diff real tapped
}

@test "behind the tap, the real driver says that it has no device" {
    [[ ! -e /proc/driver/nvidia ]] || skip "this machine may have one"
    # As root, the driver would leave a device node in /dev.
    local humbly=()
    ((EUID != 0)) || humbly=(setpriv --bounding-set -mknod --inh-caps -mknod)
    run -2 "${humbly[@]}" env LD_LIBRARY_PATH="${REAL%/*}" ZE_ENABLE_ALT_DRIVERS=absent.so \
        poolproof run --driver system --out out --filter 'driver/*'
    says "has no device: CUDA_ERROR_NO_DEVICE"
}
