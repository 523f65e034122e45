#!/usr/bin/env bats
# scripts/vendors and the build's options, with nothing downloaded.
load ../helpers

# A copy of the scripts, on a PATH that has no package manager.
without_installers() {
    mkdir -p copy bin
    cp -r "$SOURCE/scripts" copy/
    for program in bash cat dirname jq mkdir rm; do
        ln -sf "$(command -v $program)" bin/
    done
    PATH=$PWD/bin copy/scripts/vendors "$@"
}

@test "an unknown vendor is named, with those that exist" {
    run -2 "$SOURCE/scripts/vendors" onnx
    says "unknown vendor or option: onnx"
    says "onnxruntime"
}

@test "without an installer for conda-forge, it says which would do" {
    run -2 without_installers onnxruntime
    says "needs micromamba, mamba or conda"
}

@test "a licence that is not open is named, and an open one is not" {
    mkdir -p bin
    cat >bin/micromamba <<'SCRIPT'
#!/bin/sh
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/conda-meta"
echo '{"name": "closed", "version": "1", "license": "LicenseRef-Terms"}' >"$2/conda-meta/a.json"
echo '{"name": "free", "version": "2", "license": "MIT"}' >"$2/conda-meta/b.json"
SCRIPT
    chmod +x bin/micromamba
    run -0 without_installers --install-only onnxruntime
    says "Not an open licence: closed 1 is under LicenseRef-Terms"
    never_says "MIT"
}

@test "a root that lacks the library is refused, and no other copy stands in" {
    mkdir empty
    run -1 cmake -S "$SOURCE" -B build -G Ninja -DBUILD_TESTING=OFF \
        -DPOOLPROOF_PTHREADPOOL_ROOT="$PWD/empty"
    says "There is no pthreadpool.h under"
}
