#!/usr/bin/env bats
# The scripts fetch cuda.h for a machine that has none. Nothing is downloaded here.
load ../helpers

# A checkout whose build only looks for the header, and only inside itself; and a PATH with no
# package manager.
setup() {
    mkdir -p "$BATS_TEST_TMPDIR"/{copy/build/bin,bin} && cd "$BATS_TEST_TMPDIR" || return
    cp -r "$SOURCE"/{scripts,CMakePresets.json,reference/device/CudaHeaders.cmake} copy/
    cat >copy/CMakeLists.txt <<'CMAKE'
cmake_minimum_required(VERSION 3.22)
project(Copy NONE)
set(CMAKE_FIND_ROOT_PATH ${PROJECT_SOURCE_DIR})
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
include(CudaHeaders.cmake)
add_custom_target(product echo "built with CUDA: $<TARGET_EXISTS:pp-cuda-headers>")
CMAKE
    for program in bash cat cmake dirname echo grep jq mkdir mv ninja rm; do
        ln -s "$(type -P $program)" bin/
    done
    program copy/build/bin/poolproof 'echo "the suite ran"'
}

program() {
    printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod +x "$1"
}

# installer NAME OPTION FOLDER: a program that puts the header in FOLDER, below where OPTION says.
installer() {
    program "bin/$1" "case \"\$*\" in *--version*) exit ;; esac
        echo \"$1 \$*\" >>asked
        while [ \$1 != $2 ]; do shift; done
        mkdir -p \$2/$3 \$2/conda-meta
        echo '#define CUDA_VERSION 13000' >\$2/$3/cuda.h
        echo '{\"name\": \"cudart\", \"license\": \"LicenseRef-NVIDIA\"}' >\$2/conda-meta/a.json"
}

run_script() {
    run -0 env PATH="$PWD/bin" copy/scripts/run
    says "the suite ran"
}

@test "the header comes from conda-forge, once, and its licence is named" {
    installer micromamba --prefix targets/x86_64-linux/include
    run_script
    says "built with CUDA: 1"
    says "Not an open licence: cudart"
    run_script
    [ "$(wc -l <asked)" = 1 ]
}

@test "or else from a pinned wheel" {
    program bin/micromamba 'exit 1'
    installer python3 --target nvidia/cu13/include
    run_script
    says "built with CUDA: 1"
    says "Not an open licence: nvidia-cuda-runtime"
    grep -q 'nvidia-cuda-runtime==[0-9]' asked
}

@test "where it cannot be had, the script says so and goes on" {
    run_script
    says "built with CUDA: 0"
    says "nothing will be tested on CUDA"
}

@test "a build that was told to do without CUDA fetches nothing" {
    run_script
    cmake copy/build -DPOOLPROOF_CUDA=OFF
    installer micromamba --prefix targets/x86_64-linux/include
    run_script
    [ ! -e asked ]
    never_says "nothing will be tested"
}
