# What the end-to-end tests share. Each test runs in a scratch folder of its own.
# shellcheck disable=SC2034,SC2154 # the tests read these variables, and bats sets others
bats_require_minimum_version 1.5.0

SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${POOLPROOF_BUILD:-$SOURCE/build}
PATH=$BUILD/bin:$PATH

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# scenario FILE: writes standard input to FILE, after the line that every scenario file begins with.
scenario() {
    { echo 'local pp = require("poolproof")' && cat; } >"$1"
}

# body_gives STATUS TEXT [ARGUMENT...]: runs standard input as a scenario's body.
body_gives() {
    { echo 'pp.scenario("case", { run = function(t)' && cat && echo 'end })'; } | scenario case.lua
    run poolproof run case.lua --out out "${@:3}"
    [ "$(status_of case)" = "$1" ]
    says "$2"
}

# says TEXT: the last `run` printed TEXT.
says() {
    [[ $output == *"$1"* ]] || { echo "expected to see: $1" && return 1; }
}

# never_says TEXT: the last `run` did not print TEXT.
never_says() {
    [[ $output != *"$1"* ]] || { echo "expected not to see: $1" && return 1; }
}

# status_of NAME [DIR]: the journal's status for each case whose id contains NAME.
status_of() {
    jq -r --arg name "$1" 'select(.status and (.id | contains($name))) | .status' \
        "${2:-out}/results.jsonl"
}

# pool_clauses: how many clauses the contract has on thread pools.
pool_clauses() {
    poolproof list --clauses | grep -c '^pool\.'
}
