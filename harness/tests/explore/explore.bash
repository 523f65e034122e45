# What the scheduler's tests share.
# shellcheck disable=SC2034,SC2154 # the tests read these variables, and bats sets others
load ../helpers

PLAIN=$BUILD/tests/specimens
INSTRUMENTED=$BUILD/tests/specimens-instrumented

# explore_group PROGRAM GROUP VARIANT SCHEDULES EXIT_CODE: explores each specimen of the group.
explore_group() {
    local name names
    names=$("$1" --list "$2")
    [ -n "$names" ]
    for name in $names; do
        echo "$name"
        run "-$5" poolproof explore --seed 1 --schedules "$4" -- "$1" "$name" "$3"
        never_says "did not fail a second time"
    done
}

# The token that the last `run` printed.
token() {
    sed -n 's/^replay: //p' <<<"$output"
}

# replay_many COUNT: finds a failure that needs clocks, spins and atomics to line up, and replays it.
replay_many() {
    local program=("$INSTRUMENTED" wake_up_lost_after_spinning buggy) found
    run -1 poolproof explore -- "${program[@]}"
    found=$(token)
    for _ in $(seq "$1"); do
        run -1 poolproof explore --replay "$found" -- "${program[@]}"
        says "waits for a semaphore"
        never_says "diverged"
    done
}
