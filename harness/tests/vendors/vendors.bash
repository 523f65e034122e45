# What the vendors' tests share.
# shellcheck disable=SC2154 # helpers.bash sets BUILD and SOURCE
load ../helpers

# `scripts/test --all` has installed every vendor but the large ones, so there a missing one is a
# failure.
need() {
    [[ -f $BUILD/lib/poolproof/backends/$1.so || -n ${POOLPROOF_REQUIRE_CUDA:-} ]] ||
        skip "run scripts/vendors $1 first"
}

need_large() {
    POOLPROOF_REQUIRE_CUDA='' need "$1"
}

# POOLPROOF_CUDA_CORE may name another folder that has the packages.
need_cuda_core() {
    export PYTHONPATH=${POOLPROOF_CUDA_CORE:-$SOURCE/.tools/cuda-core} OPENBLAS_NUM_THREADS=1
    [[ -d $PYTHONPATH/cuda/core ]] || skip "run scripts/vendors cuda-core first"
    # The interpreter itself, and not a script that chooses one.
    PATH=$(python3 -c 'import os, sys; print(os.path.dirname(sys.executable))'):$PATH
}

# accepts VENDOR ARGUMENT...: a `poolproof check` that must be as the vendor's baseline for it says.
accepts() {
    run -0 poolproof check --baseline "$SOURCE/harness/backends/$1/check-baseline.txt" --seed 1 \
        --out out "${@:2}"
}

# judge BACKEND BASELINE ARGUMENT...: a run that must be as its baseline says.
judge() {
    need "$1"
    run -0 poolproof run --backend "$1" --baseline "$SOURCE/harness/backends/$1/$2" --seed 1 \
        --out out "${@:3}"
    never_says "entries that match no case"
}

# found CASE KIND CLAUSE [TEXT]: a case whose id contains CASE has such a finding, in which TEXT
# appears. KIND is a regular expression.
found() {
    jq -es --arg case "$1" --arg kind "^($2)$" --arg clause "$3" --arg text "${4:-}" '
        any(.[] | select(.findings and (.id | contains($case))) | .findings[];
            (.kind | test($kind)) and .clause == $clause and (tostring | contains($text)))' \
        out/results.jsonl >/dev/null || { echo "not found: $*" && return 1; }
}
